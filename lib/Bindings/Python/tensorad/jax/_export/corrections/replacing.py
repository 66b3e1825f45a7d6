"""Ways to put something in place of a function of JAX's, or of its derivative."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax._src.numpy.util import promote_args_inexact
from jax.custom_derivatives import SymbolicZero

from ..hooks import Function, get_original

REPLACEMENTS: dict[Any, Function] = {}


def replaces(function: Any) -> Callable[[Function], None]:
    """The decorated function takes the original, and then its arguments."""

    def register(replacement: Function) -> None:
        REPLACEMENTS[function] = partial(replacement, get_original(function))

    return register


def with_slopes(function: Function, *slopes: Function | None) -> Function:
    """An elementwise function with a slope, of its value and its arguments, for each argument."""
    signature = inspect.signature(function)
    smooth = jax.custom_jvp(function)

    def jvp(point: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
        y = smooth(*point)
        terms = [
            slope(y, *point) * tangent
            for slope, tangent in zip(slopes, tangents, strict=True)
            if slope and not isinstance(tangent, SymbolicZero)
        ]
        total = reduce(jnp.add, terms) if terms else 0
        return y, jnp.broadcast_to(total, y.shape).astype(y.dtype)

    def call(*args: Any, **kwargs: Any) -> Any:
        arguments = signature.bind(*args, **kwargs).args
        if len(arguments) < len(slopes):
            return function(*arguments)
        return smooth(*promote_args_inexact(function.__name__, *arguments))

    smooth.defjvp(jvp, symbolic_zeros=True)
    return call


def set_slopes(function: Any, *slopes: Function | None) -> None:
    REPLACEMENTS[function] = with_slopes(get_original(function), *slopes)


def slope_of(function: Function, position: int) -> Function:
    """The slope of an equal function that can be differentiated as it is written."""

    def slope(_: Any, *point: Any) -> Any:
        before, x, after = point[:position], point[position], point[position + 1 :]
        return jax.jvp(lambda x: function(*before, x, *after), [x], [jnp.ones_like(x)])[1]

    return slope


def with_derivatives(value: Any, smooth: Any) -> Any:
    """`value`, with the derivatives of `smooth`, which equals it but for rounding."""
    constant = lax.stop_gradient(smooth)
    return lax.stop_gradient(value) + jnp.where(jnp.isfinite(constant), smooth - constant, 0)


def wide(function: Function) -> Function:
    """Computes in f32 at least."""
    return lambda *xs: function(*(x.astype(jnp.promote_types(x.dtype, jnp.float32)) for x in xs))


def choose(condition: Any, x: Any, then: Function, otherwise: Function) -> Any:
    """Neither side sees the other's points, where it may be singular. They get 0 and 1."""
    first, second = then(jnp.where(condition, x, 0)), otherwise(jnp.where(condition, 1, x))
    return jnp.where(condition, first, second)


def power_series(coefficient: Callable[[int], float], x: Any, terms: int = 13) -> Any:
    return reduce(lambda total, k: total * x + coefficient(k), reversed(range(terms)), 0.0)


def divide(x: Any, y: Any) -> Any:
    """0 / 0 is 0."""
    return x / jnp.where((x == 0) & (y == 0), 1, y)
