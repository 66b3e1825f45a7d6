"""Functions of JAX's library that TensorAD has as one op.

JAX may transform a call before it is exported: in a user's `vmap` or `grad`, or in a rule. So the
call is a primitive, whose rules are by default those of JAX's own function.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax.core import ShapedArray
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

Function = Callable[..., Any]
native_p = Primitive("native")
native_p.multiple_results = True


@dataclass(frozen=True, eq=False)
class Native:
    """A function of arrays that have the same leading dimensions, which are a batch."""

    create: Callable[..., Sequence[Any]]
    """Creates the op."""
    original: Function
    """Computes the same with JAX's own primitives."""
    slopes: Sequence[Function] = ()
    """If it is elementwise: by each argument, as a function of the value and the arguments."""
    tangent: Function | None = None
    """Otherwise it may have this function of the arguments and their tangents."""

    def __call__(self, *arguments: Any) -> Any:
        results = native_p.bind(*arguments, native=self)
        return results if len(results) > 1 else results[0]

    def run_original(self, *arguments: Any) -> list[Any]:
        results: list[Any] = jax.tree.leaves(self.original(*arguments))
        return results


def find_types(*avals: Any, native: Native) -> list[Any]:
    is_weak = bool(native.slopes) and all(x.weak_type for x in avals)
    return [ShapedArray(y.shape, y.dtype, is_weak) for y in jax.eval_shape(native.create, *avals)]


def of_some(function: Function, arguments: Sequence[Any], positions: list[int]) -> Function:
    def apply(*values: Any) -> Any:
        given = dict(enumerate(arguments)) | dict(zip(positions, values, strict=True))
        return function(*given.values())

    return apply


def jvp(point: Sequence[Any], tangents: Sequence[Any], *, native: Native) -> Any:
    results = native_p.bind(*point, native=native)
    moving = [i for i, tangent in enumerate(tangents) if not isinstance(tangent, ad.Zero)]
    if native.slopes:
        first, *rest = (native.slopes[i](results[0], *point) * tangents[i] for i in moving)
        return results, [sum(rest, first)]
    if native.tangent:
        return results, [native.tangent(*point, *tangents)]
    function = of_some(native.run_original, point, moving)
    return results, jax.jvp(function, *([x[i] for i in moving] for x in (point, tangents)))[1]


def transpose(cotangents: Sequence[Any], *arguments: Any, native: Native) -> list[Any]:
    linear = [i for i, x in enumerate(arguments) if ad.is_undefined_primal(x)]
    zeros = [jnp.zeros(arguments[i].aval.shape, arguments[i].aval.dtype) for i in linear]
    _, pull_back = jax.vjp(of_some(native.run_original, arguments, linear), *zeros)
    found = dict(zip(linear, pull_back(list(map(ad.instantiate_zeros, cotangents))), strict=True))
    return [found.get(i) for i in range(len(arguments))]


def batch(arguments: Sequence[Any], axes: Sequence[Any], *, native: Native) -> Any:
    if None in axes and not native.slopes:
        # JAX's own function factors a shared matrix once.
        results = jax.vmap(native.run_original, tuple(axes))(*arguments)
    else:
        pairs = list(zip(arguments, axes, strict=True))
        size = next(x.shape[axis] for x, axis in pairs if axis is not None)
        batches = [batching.bdim_at_front(x, axis, size) for x, axis in pairs]
        results = native_p.bind(*batches, native=native)
    return results, [0] * len(results)


def run_original(*arguments: Any, native: Native) -> list[Any]:
    return native.run_original(*arguments)


def create_op(*arguments: Any, native: Native) -> Sequence[Any]:
    return native.create(*arguments)


native_p.def_abstract_eval(find_types)
native_p.def_impl(run_original)
mlir.register_lowering(native_p, mlir.lower_fun(run_original))
ad.primitive_jvps[native_p] = jvp
ad.primitive_transposes[native_p] = transpose
batching.primitive_batchers[native_p] = batch
