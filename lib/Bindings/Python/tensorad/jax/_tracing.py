"""Turns a JAX function into a computation."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import reduce
from typing import Any
from unittest.mock import patch

import jax
import numpy as np
from jax._src import config, core
from jax._src.api_util import debug_info
from jax._src.interpreters import partial_eval
from jax.extend.core import ClosedJaxpr, Var, jaxpr_as_fun, jaxprs_in_params, primitives
from jax.sharding import AbstractMesh, use_abstract_mesh

from tensorad.export.program import ExportError

from ._computation import Computation, Positions, pick
from ._constants import hoist_constants
from ._export import export_jaxpr, tracing
from ._export.hooks import if_exporting
from ._export.linking import get_body
from ._export.patches import SharedPatches

LARGEST_LITERAL = 256
"""The most elements that a constant may have as text."""

stage_jit = partial_eval.custom_staging_rules[primitives.jit_p]
inlining = SharedPatches()


def inline_jit_with_data(*args: Any, **params: Any) -> Any:
    """A `jax.jit` keeps the arrays that it closes over to itself, unless it is inlined."""
    has_data = any(x.size > LARGEST_LITERAL for x in params["jaxpr"].consts)
    return stage_jit(*args, **params | {"inline": params["inline"] or has_data})


def apply_inlining(stack: ExitStack) -> None:
    rules = {primitives.jit_p: if_exporting(inline_jit_with_data, stage_jit)}
    stack.enter_context(patch.dict(partial_eval.custom_staging_rules, rules))


def find_sources(jaxpr: Any, arguments: Sequence[int]) -> list[int]:
    """For each result, the union of the masks of the arguments that it may depend on."""
    masks = dict(zip(jaxpr.invars, arguments, strict=True))

    def read(atoms: Sequence[Any]) -> list[int]:
        return [masks.get(x, 0) if isinstance(x, Var) else 0 for x in atoms]

    for equation in jaxpr.eqns:
        operands = read(equation.invars)
        if equation.primitive is primitives.jit_p:
            results = find_sources(equation.params["jaxpr"].jaxpr, operands)
        else:
            results = [reduce(operator.or_, operands, 0)] * len(equation.outvars)
        masks.update(zip(equation.outvars, results, strict=True))
    return read(jaxpr.outvars)


def has_linear_vjp(jaxpr: Any) -> bool:
    """A `custom_vjp` may do anything, and a loss is scaled so that `f16` does not underflow."""
    for equation in jaxpr.eqns:
        inner = equation.params.get("computation")
        if (
            equation.primitive is primitives.custom_vjp_call_p
            or any(getattr(x.aval, "dtype", None) == np.float16 for x in equation.outvars)
            or (isinstance(inner, Computation) and not inner.has_linear_vjp)
            or not all(map(has_linear_vjp, jaxprs_in_params(equation.params)))
        ):
            return False
    return True


def get_local_type(aval: Any) -> Any:
    """Without what JAX knows of devices."""
    return jax.core.ShapedArray(aval.shape, aval.dtype, aval.weak_type)


@contextmanager
def on_one_device() -> Iterator[None]:
    """Inside `pmap` or `shard_map`, a computation sees only its own shard."""
    with use_abstract_mesh(AbstractMesh((), ())), config._check_vma(False):
        yield


def trace_locally(function: Callable[..., Any], avals: Sequence[Any]) -> tuple[Any, Any]:
    with on_one_device(), tracing(), inlining.hold(apply_inlining):
        traced, shapes = jax.make_jaxpr(function, return_shape=True)(*avals)
    return traced, shapes


def export_locally(jaxpr: Any, wrt: Sequence[int]) -> str:
    closed, avals = ClosedJaxpr(jaxpr, ()), list(map(get_local_type, jaxpr.in_avals))
    # A tracer that the function closes over has brought its mesh along.
    if avals != closed.in_avals:
        closed = trace_locally(jaxpr_as_fun(closed), avals)[0]
    with on_one_device():
        return get_body(export_jaxpr(closed, wrt=wrt))


def name_arguments(function: Callable[..., Any], args: Any, kwargs: Any) -> tuple[Any, list[Any]]:
    """How JAX's errors describe the function, and the names of the leaves of each argument."""
    info = debug_info("tensorad.jax", function, args, kwargs)
    counts = [len(jax.tree.leaves(x)) for x in (*args, kwargs)]
    names = iter(info.safe_arg_names(sum(counts)))
    return info, [[next(names) for _ in range(count)] for count in counts]


def trace(
    function: Callable[..., Any], args: Any, kwargs: Any, varied: Positions, threads: int | None
) -> tuple[Computation, list[Any], Any]:
    """The computation, its operands, and the shapes of the results in their tree.

    The operands are the arrays and tracers that `function` closes over, then the other arguments
    that are tracers, and last the leaves of the arguments at `varied`.
    """
    others = [None if i in varied else x for i, x in enumerate(args)]
    leaves, tree = jax.tree.flatten((others, kwargs))
    tracers = {i: x for i, x in enumerate(leaves) if isinstance(x, jax.core.Tracer)}

    def of_arrays(tracers: dict[int, Any], *values: Any) -> Any:
        args, kwargs = tree.unflatten(tracers.get(i, x) for i, x in enumerate(leaves))
        for position, x in zip(varied, values, strict=True):
            args[position] = x
        return function(*args, **kwargs)

    arrays = tracers, *pick(args, varied)
    info, groups = name_arguments(function, args, kwargs)
    names = pick([x for i, group in enumerate(groups) if i not in varied for x in group], tracers)
    names += [x for group in pick(groups, varied) for x in group]
    for name, x in zip(names, jax.tree.leaves(arrays), strict=True):
        if isinstance(x, jax.Ref):
            raise TypeError(f"{name} is a Ref, which TensorAD cannot take")
        if not core.valid_jaxtype(x):
            raise TypeError(f"{name} is a {type(x).__name__}, which cannot be differentiated")
    vars(of_arrays)["__fun_debug_info__"] = info._replace(arg_names=tuple(names))
    avals = jax.tree.map(lambda x: get_local_type(jax.typeof(x)), arrays)
    traced, shapes = trace_locally(of_arrays, avals)
    if any(isinstance(effect, core.NamedAxisEffect) for effect in traced.effects):
        raise ExportError("a collective such as psum must stand outside the function")
    if any(isinstance(x, jax.Ref) for x in traced.consts):
        raise ExportError("the function closes over a Ref, which TensorAD cannot take")
    traced = hoist_constants(traced)
    jaxpr = partial_eval.convert_constvars_jaxpr(traced.jaxpr)
    is_data = [not isinstance(x, jax.core.Tracer) for x in traced.consts]
    wrt = [i for i in range(len(jaxpr.invars)) if i >= len(is_data) or not is_data[i]]
    computation = Computation(
        text=(export_locally(jaxpr, wrt),),
        name="main",
        arguments=list(map(get_local_type, jaxpr.in_avals)),
        results=list(map(get_local_type, jaxpr.out_avals)),
        threads=threads,
        has_linear_vjp=has_linear_vjp(jaxpr),
        sources=find_sources(jaxpr, [1 << i for i in range(len(jaxpr.invars))]),
    )
    return computation, [*traced.consts, *jax.tree.leaves(arrays)], shapes
