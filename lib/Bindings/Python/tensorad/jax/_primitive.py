"""The primitive that calls a computation, and its rules for JAX's transformations."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax._src import core, dispatch
from jax._src.interpreters.ad import primitive_linearizations
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir, partial_eval

from ._computation import Computation, Positions, Split, pick
from ._export.hooks import is_exporting
from ._export.linking import call_linked
from ._ffi import call_compiled
from ._types import conjugate, is_complex

call_p = Primitive("tensorad_call")
call_p.multiple_results = True
call_p.def_impl(partial(dispatch.apply_primitive, call_p))


def call(computation: Computation, *operands: Any) -> list[Any]:
    if not computation.results:
        return []
    # Under `shard_map`, if one operand differs between devices then all must be said to.
    vary = getattr(core, "auto_insert_reshard", None) or core.standard_insert_pvary  # JAX 0.10.0
    return list(call_p.bind(*vary(*operands), computation=computation))


def find(marks: Sequence[bool]) -> Positions:
    return tuple(i for i, mark in enumerate(marks) if mark)


def find_nonzero(tangents: Sequence[Any]) -> Positions:
    return find([type(x) is not ad.Zero and x.dtype != jax.dtypes.float0 for x in tangents])


def fill_zeros(tangents: Sequence[Any], active: Positions, primals: Sequence[Any]) -> list[Any]:
    """`primals` are abstract values, and `tangents` belong to those at `active`."""
    given = dict(zip(active, tangents, strict=True))
    return [given[i] if i in given else ad.Zero(x.to_tangent_aval()) for i, x in enumerate(primals)]


def get_result_types(*operands: Any, computation: Computation) -> list[Any]:
    axes = core.ManualAxisType(varying=core.standard_vma_rule(call_p.name, *operands))
    sharding = core.get_cur_mesh_sharding()
    return [x.update(sharding=sharding, manual_axis_type=axes) for x in computation.results]


def lower(context: Any, *operands: Any, computation: Computation) -> Any:
    return (call_linked if is_exporting.value else call_compiled)(context, operands, computation)


def drop_unused(is_used: list[bool], equation: Any) -> tuple[list[bool], Any]:
    kept = find(is_used)
    if not kept:
        return [False] * len(equation.invars), None
    if not all(is_used):
        params = {"computation": equation.params["computation"].select(kept)}
        equation = equation.replace(params=params, outvars=pick(equation.outvars, kept))
    return [True] * len(equation.invars), equation


def batch(
    operands: Sequence[Any], axes: Sequence[int | None], *, computation: Computation
) -> tuple[list[Any], list[int | None]]:
    batched = find([axis is not None for axis in axes])
    size = operands[batched[0]].shape[axes[batched[0]]]
    results = call(computation.vmap(size, tuple(axes)), *operands)
    # `out_axes=None` needs a result that is the same for all examples to be known as such.
    dependent = set(computation.find_dependent(batched) if size else range(len(results)))
    return (
        [x if i in dependent else x[0] for i, x in enumerate(results)],
        [0 if i in dependent else None for i in range(len(results))],
    )


def jvp(
    primals: Sequence[Any], tangents: Sequence[Any], *, computation: Computation
) -> tuple[list[Any], list[Any]]:
    """The tangents have a call of their own, so JAX can part them from the values and transpose."""
    wrt, results = find_nonzero(tangents), call(computation, *primals)
    found = call(computation.jvp(wrt), *primals, *pick(tangents, wrt))
    return results, fill_zeros(found, computation.find_active(wrt), list(map(jax.typeof, results)))


def transpose(cotangents: Sequence[Any], *operands: Any, computation: Computation) -> list[Any]:
    seeded, wrt = find_nonzero(cotangents), find(list(map(ad.is_undefined_primal, operands)))
    if not seeded:
        return [None] * len(operands)
    linearity = computation.linearity
    if linearity and wrt[0] >= (first := len(operands) - linearity.count):
        transposed, known = linearity.transpose(seeded), operands[:first]
        wrt = tuple(range(first, len(operands)))
    else:
        transposed = computation.vjp(wrt, seeded, True)
        known = tuple(x for x in operands if not ad.is_undefined_primal(x))
    gradients = call(transposed, *known, *map(conjugate, pick(cotangents, seeded)))
    found = dict(zip(wrt, gradients, strict=True))
    return [
        conjugate(found[i]) if ad.is_undefined_primal(x) else None for i, x in enumerate(operands)
    ]


def count_bytes(avals: Sequence[Any]) -> int:
    return sum(math.prod(x.shape) * x.dtype.itemsize for x in avals)


def should_keep_gradient(computation: Computation, wrt: Positions, split: Split | None) -> bool:
    """Whether the forward pass should go on to the gradient, which is then the only residual.

    That takes one call, whose two passes fuse. But in a `scan`, JAX stacks the residuals of each
    trip, and the gradient of many parameters may be far larger than what the backward pass reads.
    """
    active = pick(computation.results, computation.find_active(wrt))
    if len(active) != 1 or active[0].shape or is_complex(active[0]):
        return False
    if not computation.has_linear_vjp:
        return False
    if not split:
        return True
    saved = pick([*computation.arguments, *split.forward.results], set(split.saved) - set(wrt))
    return count_bytes(pick(computation.arguments, wrt)) <= count_bytes(saved)


def apply_gradient(dtype: Any, *operands: Any) -> list[Any]:
    """The tangent of a loss of that type, from its gradients and then the arguments' tangents."""
    count = len(operands) // 2
    pairs = zip(operands[:count], operands[count:], strict=True)
    first, *rest = (jnp.sum(conjugate(g) * tangent).real.astype(dtype) for g, tangent in pairs)
    return [sum(rest, first)]


def linearize(
    is_vjp: bool, is_perturbed: Sequence[bool], *primals: Any, computation: Computation
) -> tuple[list[Any], list[bool], list[Any], Callable[..., list[Any]]]:
    """The results, which of them have tangents, the residuals, and the linear map."""
    wrt, count = find(is_perturbed), len(computation.results)
    active = computation.find_active(wrt)
    split = computation.split(wrt) if is_vjp and active else None
    linear: Callable[..., list[Any]]
    if is_vjp and should_keep_gradient(computation, wrt, split):
        values = call(computation.with_gradient(wrt, active[0]), *primals)
        residuals, linear = values[count:], partial(apply_gradient, values[active[0]].dtype)
    elif split:
        values = call(split.forward, *primals)
        residuals, linear = pick([*primals, *values], split.saved), partial(call, split.tangent)
    else:
        # The transpose of this runs the forward pass again.
        values = call(computation, *primals)
        residuals, linear = list(primals), partial(call, computation.jvp(wrt))
    avals = list(map(jax.typeof, values[:count]))

    def linearized(residuals: Sequence[Any], *tangents: Any) -> list[Any]:
        return fill_zeros(linear(*residuals, *pick(tangents, wrt)), active, avals)

    return values[:count], [i in active for i in range(count)], residuals, linearized


call_p.def_abstract_eval(get_result_types)
mlir.register_lowering(call_p, lower, platform="cpu")
partial_eval.dce_rules[call_p] = drop_unused
batching.primitive_batchers[call_p] = batch
ad.primitive_jvps[call_p] = jvp
ad.primitive_transposes[call_p] = transpose
primitive_linearizations[call_p] = linearize
