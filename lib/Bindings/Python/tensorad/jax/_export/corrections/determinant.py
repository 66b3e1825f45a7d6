"""The determinant, whose rule in JAX divides by pivots that are 0 at a singular matrix.

There `tad.det` has only two derivatives. So the second comes from a form that has more.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from ..hooks import Function, get_original
from ..native import Native
from ..operations import create, describe
from .matrices import INV, is_matrix, like_last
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


DET: Native = Native(
    lambda a: create("tad.det", [a], [describe(a.shape[:-2], a.dtype)]),
    get_original(jnp.linalg.det),
    tangent=lambda a, change: (cofactors(a) * change).sum((-2, -1)),
)
ADJUGATE = Native(partial(like_last, "tad.adjugate"), lambda a: DET(a)[..., None, None] * INV(a))


def cofactors(a: Any) -> Any:
    return ADJUGATE(a).mT


real_det, real_cofactors = jax.custom_jvp(lambda a: DET(a)), jax.custom_jvp(cofactors)


def differentiate_det(point: Any, tangents: Any) -> tuple[Any, Any]:
    return real_det(*point), (real_cofactors(*point) * tangents[0]).sum((-2, -1))


def differentiate_cofactors(point: Any, tangents: Any) -> tuple[Any, Any]:
    gradient = jax.grad(lambda a: smooth_determinant(a).sum())
    return real_cofactors(*point), jax.jvp(gradient, point, tangents)[1]


real_det.defjvp(differentiate_det)
real_cofactors.defjvp(differentiate_cofactors)


@replaces(jnp.linalg.det)
def det(original: Function, a: Any) -> Any:
    """For a side of 2 or 3, JAX has the polynomial."""
    if not is_matrix(a) or a.shape[-1] in (2, 3):
        return original(a)
    if a.shape[-1] == 1:
        return a[..., 0, 0]
    return DET(a) if jnp.iscomplexobj(a) else real_det(a)
