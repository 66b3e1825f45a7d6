"""The determinant, whose rule in JAX divides by pivots that are 0 at a singular matrix."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax._src.numpy.linalg import _det

from ..hooks import Function
from .replacing import divide, replaces


def factor_fully(a: Any) -> tuple[Any, Any, Any, Any]:
    """Packed LU factors with any lack of rank last, orders of rows and columns, and their sign."""
    places = jnp.arange(len(a))

    def eliminate(k: Any, state: tuple[Any, Any, Any, Any]) -> tuple[Any, Any, Any, Any]:
        a, rows, columns, sign = state
        sizes = jnp.where(jnp.minimum(places, places[:, None]) >= k, abs(a), -1)
        i, j = jnp.unravel_index(jnp.argmax(sizes), a.shape)
        down, across = (
            jnp.where(places == k, x, jnp.where(places == x, k, places)) for x in (i, j)
        )
        a = a[down][:, across]
        multiples = jnp.where(places > k, divide(a[:, k], a[k, k]), 0)[:, None]
        a -= multiples * jnp.where(places > k, a[k], 0)
        a = jnp.where((places[:, None] > k) & (places == k), multiples, a)
        return a, rows[down], columns[across], jnp.where((i == k) == (j == k), sign, -sign)

    factored: tuple[Any, Any, Any, Any] = lax.fori_loop(
        0, len(a) - 1, eliminate, (a, places, places, jnp.ones((), a.dtype))
    )
    return factored


def expand_by_minors(a: Any) -> Any:
    """Of a 4 by 4 matrix. Its terms cancel unless that is diagonal."""
    others = jnp.stack([jnp.delete(a[1:], column, 1) for column in range(4)])
    return (a[0] * jnp.linalg.det(others) * jnp.array([1, -1, 1, -1], a.dtype)).sum()


@partial(jnp.vectorize, signature="(n,n)->()")
def smooth_determinant(a: Any) -> Any:
    """det(L D U + E) is det(D + L⁻¹ E U⁻¹), in which only E varies, and is 0.

    It divides by none of the last four pivots that is 0. If an earlier one is, so are the first
    four derivatives.
    """
    constant = lax.stop_gradient(a)
    factors, rows, columns, sign = factor_fully(constant)
    pivots = jnp.diag(factors)
    divisors = jnp.where(pivots == 0, 1, pivots)
    solve = partial(lax.linalg.triangular_solve, unit_diagonal=True)
    change = solve(factors, (a - constant)[rows][:, columns], left_side=True, lower=True)
    change = solve(jnp.triu(factors) / divisors[:, None], change)

    # Each of the last four rows gets a fourth root of the size, to keep products in range.
    root = jnp.exp(jnp.log(abs(divisors)).sum() / 4)
    sign *= jnp.sign(divisors).prod()
    last = (jnp.diag(pivots) + change)[-4:] * (root / divisors[-4:, None])
    if len(a) == 4:
        return sign * expand_by_minors(last)
    first = jnp.eye(len(a) - 4, len(a), dtype=a.dtype) + change[:-4] / divisors[:-4, None]
    complement = last[:, -4:] - last[:, :-4] @ jnp.linalg.solve(first[:, :-4], first[:, -4:])
    corner = jnp.exp(jnp.linalg.slogdet(first[:, :-4])[1])
    return jnp.where(pivots[-5] == 0, 0, sign) * corner * expand_by_minors(complement)


@replaces(_det)
def det(original: Function, a: Any) -> Any:
    if a.shape[-1] < 4 or jnp.iscomplexobj(a):
        return a[..., 0, 0] if a.shape[-1] == 1 else original(a)
    determinant = jax.custom_jvp(original)
    determinant.defjvps(lambda tangent, _, a: jax.jvp(smooth_determinant, [a], [tangent])[1])
    return determinant(a)
