"""Hypergeometric functions. JAX cuts short the series for their slopes by the parameters."""

import math
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
from jax import lax
from jax.scipy import special

from .replacing import set_slopes, slope_of, wide

NEAR_ONE = 1 / 64
"""The distance from 1 within which Gauss's series is too slow."""


def sum_series(above: Sequence[Any], below: Any, x: Any) -> Any:
    """Sums the series until its derivatives have converged too, and is NaN if they do not.

    So it watches a bound on the terms, which goes on where a factor of 0 ends the series itself.
    """
    one = jnp.ones_like(sum(above) + below + x)
    tolerance = jnp.finfo(one.dtype).eps ** 2

    def add_term(state: tuple[Any, ...]) -> tuple[Any, ...]:
        k, term, bound, total = state
        divisor = (below + k) * (k + 1)
        term *= math.prod(a + k for a in above) / divisor * x
        growth = math.prod(jnp.maximum(abs(a + k), 1) for a in above) / abs(divisor)
        bound *= lax.stop_gradient(growth * jnp.maximum(abs(x), 0.1))
        return k + 1, term, bound, total + term

    def is_open(state: tuple[Any, ...]) -> Any:
        k, _, bound, total = state
        return (bound > tolerance * jnp.maximum(abs(total), 1)) | (below + k < 0)

    def goes_on(state: tuple[Any, ...]) -> Any:
        return (state[0] < 100_000) & jnp.any(is_open(state) & jnp.isfinite(state[2]))

    last = lax.while_loop(goes_on, add_term, (jnp.zeros((), jnp.int32), one, one, one))
    return last[3] * jnp.where(is_open(last), jnp.nan, 1)


def cancels(above: Sequence[Any], below: Any, x: Any) -> Any:
    """Whether the terms alternate and grow. If not, it is a transformed series that may cancel."""
    return -x * math.prod(jnp.maximum(abs(a), 1) for a in above) > jnp.maximum(below, 1)


def hyp1f1(a: Any, b: Any, x: Any) -> Any:
    """By Kummer's transformation where the terms would cancel."""
    # A small `a` scales all the terms but the first, which b - a does not.
    flips = cancels([a], b, x) & (-x > jnp.minimum(-jnp.log(abs(a)), 8))
    series = sum_series([jnp.where(flips, b - a, a)], b, jnp.where(flips, -x, x))
    return jnp.exp(jnp.where(flips, x, 0)) * series


def approach_one(a: Any, b: Any, c: Any, value: Any, slope: Any, distance: Any) -> Any:
    """Follows Gauss's equation from 1 - NEAR_ONE to 1 - `distance`, by Taylor series.

    A step goes at most half of the way that is left to 1. Slopes are scaled by that way.
    """

    def take_step(state: tuple[Any, Any, Any]) -> tuple[Any, Any, Any]:
        left, value, slope = state
        goal = jnp.where(distance < left / 2, left / 2, distance)
        part = 1 - goal / left

        def add_term(k: Any, sums: tuple[Any, ...]) -> tuple[Any, ...]:
            before, last, power, value, slope = sums
            factor = c - a - b - 1 - k + (2 * k + a + b + 1) * left
            new = ((a + k) * (b + k) * left * before / (k + 1) - factor * last) / (k + 2)
            slope += (k + 1) * last * power
            return last, new / (1 - left), power * part, value + last * power * part, slope

        start = value, slope, jnp.ones_like(value), value, jnp.zeros_like(value)
        *_, value, slope = lax.fori_loop(0, 100, add_term, start)
        return goal, value, slope * (goal / left)

    start = jnp.full_like(value, NEAR_ONE), value, slope * NEAR_ONE
    return lax.while_loop(lambda state: jnp.any(state[0] > distance), take_step, start)[1]


def hyp2f1(a: Any, b: Any, c: Any, x: Any) -> Any:
    """By Pfaff's transformation where the terms would cancel."""
    # c - b would lose a small b.
    swaps = (abs(b) < 0.01) & (abs(b) < abs(a)) & (abs(a) < abs(c) + 2)
    a, b, c, x = jnp.broadcast_arrays(jnp.where(swaps, b, a), jnp.where(swaps, a, b), c, x)
    flips = (x < -0.9) | cancels([a, b], c, x)
    base = jnp.where(flips, 1 - x, 1)
    b, distance = jnp.where(flips, c - b, b), jnp.where(flips, 1 / base, 1 - x)
    # A large c - a - b makes the series fast even at 1.
    is_near = (distance >= 0) & (distance < NEAR_ONE) & (c - a - b < 20)
    x = jnp.where(is_near, 1 - NEAR_ONE, jnp.where(flips, -x, x) / base)
    a2, b2, c2 = (jnp.stack([p, p + 1]) for p in (a, b, c))
    value, raised = sum_series([a2, b2], c2, jnp.stack([x, is_near * x]))
    least = float(jnp.finfo(x.dtype).tiny) ** 0.45
    distance = jnp.where(is_near, distance + (distance == 0) * least, NEAR_ONE)
    return base**-a * approach_one(a, b, c, value, a * b / c * raised, distance)


set_slopes(
    special.hyp1f1,
    *(slope_of(wide(hyp1f1), i) for i in range(2)),
    lambda _, a, b, x: a / b * special.hyp1f1(a + 1, b + 1, x),
)
set_slopes(
    special.hyp2f1,
    *(slope_of(wide(hyp2f1), i) for i in range(3)),
    lambda _, a, b, c, x: a * b / c * special.hyp2f1(a + 1, b + 1, c + 1, x),
)
