"""`jit`, `grad` and `value_and_grad`."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar, overload

import jax
import jax.numpy as jnp
import numpy as np

from ._arguments import jit_with_any_arguments
from ._primitive import call
from ._static import unwrap_objects, wrap_objects
from ._tracing import trace
from ._types import conjugate, is_inexact

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


@overload
def jit(
    fun: Callable[Parameters, Result], *, threads: int | None = None, **options: Any
) -> Callable[Parameters, Result]: ...
@overload
def jit(
    *, threads: int | None = None, **options: Any
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]: ...
def jit(
    fun: Callable[..., Any] | None = None, *, threads: int | None = None, **options: Any
) -> Any:
    """As `jax.jit`, but TensorAD compiles `fun`, and the derivatives that JAX takes of it.

    Args:
        fun: A function that `jax.jit` could trace. Without it, the result is a decorator.
        threads: For large kernels, as in `tensorad.compile`.
        options: Those of `jax.jit`, such as `static_argnums` and `static_argnames`.
    """
    if fun is None:
        return functools.partial(jit, threads=threads, **options)
    if not callable(fun):
        raise TypeError(f"fun is a {type(fun).__name__}, which cannot be called")

    @functools.wraps(fun, updated=())
    def staged(*args: Any, **kwargs: Any) -> Any:
        computation, operands, shapes = trace(fun, args, kwargs, (), threads)
        return jax.tree.unflatten(jax.tree.structure(shapes), call(computation, *operands))

    return jax.jit(staged, **options)


def value_and_grad(
    fun: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    holomorphic: bool = False,
    allow_int: bool = False,
    *,
    threads: int | None = None,
) -> Callable[..., tuple[Any, Any]]:
    """As `jax.value_and_grad`, in one compiled call. `threads` is that of `tensorad.compile`."""
    return differentiate(fun, argnums, has_aux, holomorphic, allow_int, threads, lambda *both: both)


def grad(
    fun: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    holomorphic: bool = False,
    allow_int: bool = False,
    *,
    threads: int | None = None,
) -> Callable[..., Any]:
    """As `jax.grad`, in one compiled call. `threads` is that of `tensorad.compile`."""

    def pack(value: Any, gradient: Any) -> Any:
        return (gradient, value[1]) if has_aux else gradient

    return differentiate(fun, argnums, has_aux, holomorphic, allow_int, threads, pack)


def sum_over_devices(gradient: Any, argument: Any, operands: Sequence[Any]) -> Any:
    """Under `shard_map`, the gradient by what all devices share is the sum of theirs."""
    varying = set().union(*(jax.typeof(x).manual_axis_type.varying for x in operands))
    axes = varying - jax.typeof(argument).manual_axis_type.varying
    return jax.lax.psum(gradient, tuple(sorted(axes))) if axes else gradient


def differentiate(
    fun: Callable[..., Any],
    argnums: int | Sequence[int],
    has_aux: bool,
    holomorphic: bool,
    allow_int: bool,
    threads: int | None,
    pack: Callable[[Any, Any], Any],
) -> Callable[..., Any]:
    """A function that gives `pack(value, gradient)`."""
    in_jax = functools.partial(
        jax.value_and_grad,
        argnums=argnums,
        has_aux=has_aux,
        holomorphic=holomorphic,
        allow_int=allow_int,
    )
    in_jax(fun)  # It checks the options.
    positions = np.atleast_1d(argnums).tolist()

    def check(args: Sequence[Any], shapes: Any) -> Any:
        """The gradient's shapes, or JAX's error for these arguments and results."""

        def stand_in(*_: Any) -> Any:
            return jax.tree.map(lambda x: jnp.zeros(x.shape, x.dtype), shapes)

        return jax.make_jaxpr(lambda: in_jax(stand_in)(*args)[1], return_shape=True)()[1]

    @functools.wraps(fun, updated=())
    def with_any_aux(*args: Any, **kwargs: Any) -> Any:
        result = fun(*args, **kwargs)
        is_pair = isinstance(result, tuple | list) and len(result) == 2
        return (result[0], wrap_objects(result[1])) if has_aux and is_pair else result

    def staged(*args: Any, **kwargs: Any) -> Any:
        if not all(-len(args) <= position < len(args) for position in positions):
            check(args, ())
        varied = tuple(position % len(args) for position in positions)
        if len(set(varied)) != len(varied):
            raise ValueError(f"{argnums=} names an argument twice")
        computation, operands, shapes = trace(with_any_aux, args, kwargs, varied, threads)
        leaves, tree = jax.tree.flatten(check(args, shapes))
        first = len(operands) - len(leaves)
        wrt = tuple(i for i, x in enumerate(leaves, first) if is_inexact(x))
        results = call(computation.with_gradient(wrt), *operands)
        count = len(computation.results)
        read = [x for i, x in enumerate(operands) if computation.get_sources(0) >> i & 1]
        found = {
            i: sum_over_devices(conjugate(gradient), operands[i], read)
            for i, gradient in zip(wrt, results[count:], strict=True)
        }
        gradients = [
            found[i] if i in found else np.zeros(x.shape, jax.dtypes.float0)
            for i, x in enumerate(leaves, first)
        ]
        value = jax.tree.unflatten(jax.tree.structure(shapes), results[:count])
        return pack(value, tree.unflatten(gradients))

    compiled = jit_with_any_arguments(staged, positions)

    @functools.wraps(fun, updated=())
    def run(*args: Any, **kwargs: Any) -> Any:
        result = compiled(*args, **kwargs)
        return unwrap_objects(result) if has_aux else result

    return run
