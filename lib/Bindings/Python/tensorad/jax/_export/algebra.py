"""Cumulative ops and factorizations in simpler ops, in place of wide windows and LAPACK."""

from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import custom_jvp, lax
from jax.interpreters.mlir import lower_fun


@partial(jnp.vectorize, signature="(n,n)->(n,n)")
def cholesky(a: Any) -> Any:
    rows = jnp.arange(len(a))

    def add_column(j: Any, lower: Any) -> Any:
        column = a[:, j] - lower @ lower[j]
        return lower.at[:, j].set(jnp.where(rows >= j, column / jnp.sqrt(column[j]), 0))

    return lax.fori_loop(0, len(a), add_column, jnp.zeros_like(a))


@partial(jnp.vectorize, signature="(n,n)->(n,n),(n),(n)")
def lu(a: Any) -> Any:
    """With partial pivoting: the factors in one matrix, the row swaps, and their permutation."""
    rows = jnp.arange(len(a), dtype=jnp.int32)

    def eliminate(k: Any, state: Any) -> Any:
        a, swaps, order = state
        pivot = jnp.argmax(jnp.where(rows >= k, jnp.abs(a[:, k]), -1)).astype(jnp.int32)
        swapped = jnp.where(rows == k, pivot, jnp.where(rows == pivot, k, rows))
        a = a[swapped]
        factors = jnp.where((rows > k) & (a[k, k] != 0), a[:, k] / a[k, k], 0)
        a = a - jnp.outer(factors, jnp.where(rows > k, a[k], 0))
        a = a.at[:, k].set(jnp.where(rows > k, factors, a[:, k]))
        return a, swaps.at[k].set(pivot), order[swapped]

    return lax.fori_loop(0, len(a), eliminate, (a, rows, rows))


def triangular_solve(
    a: Any,
    b: Any,
    *,
    left_side: bool,
    lower: bool,
    transpose_a: bool,
    unit_diagonal: bool,
    **_: Any,
) -> Any:
    if transpose_a == left_side:
        a, lower = a.mT, not lower
    size = a.shape[-1]
    rest = jnp.tril(a, -1) if lower else jnp.triu(a, 1)

    def substitute(trip: Any, x: Any) -> Any:
        i = trip if lower else size - 1 - trip
        row = x[..., i, :] - jnp.einsum("...k,...kj->...j", rest[..., i, :], x)
        return x.at[..., i, :].set(row if unit_diagonal else row / a[..., i, i, None])

    x = lax.fori_loop(0, size, substitute, b if left_side else b.mT)
    return x if left_side else x.mT


@partial(custom_jvp, nondiff_argnums=(0, 2, 3))
def running_extreme(choose: Any, x: Any, axis: int, reverse: bool) -> Any:
    return lax.associative_scan(choose, x, reverse, axis)


def share_ties(choose: Any, axis: int, reverse: bool, point: Any, tangents: Any) -> Any:
    """Equally, which a scan of pairs does not."""
    y = running_extreme(choose, point[0], axis, reverse)
    is_extreme = (point[0] == y) | jnp.isnan(point[0])

    def add_within_run(first: Any, second: Any) -> Any:
        return second[0], jnp.where(first[0] == second[0], first[1] + second[1], second[1])

    total, count = (
        lax.associative_scan(add_within_run, (y, jnp.where(is_extreme, x, 0)), reverse, axis)[1]
        for x in (tangents[0], 1)
    )
    return y, total / jnp.maximum(count, 1).astype(y.dtype)


running_extreme.defjvp(share_ties)


def get_rules() -> dict[Any, Any]:
    combiners = {
        lax.cumsum_p: jnp.add,
        lax.cumprod_p: jnp.multiply,
        lax.cumlogsumexp_p: jnp.logaddexp,
    }
    functions: dict[Any, Any] = {
        primitive: partial(lax.associative_scan, combine)
        for primitive, combine in combiners.items()
    }
    functions[lax.cummax_p] = partial(running_extreme, jnp.maximum)
    functions[lax.cummin_p] = partial(running_extreme, jnp.minimum)
    functions |= {lax.linalg.cholesky_p: cholesky, lax.linalg.triangular_solve_p: triangular_solve}
    rules = {key: lower_fun(value, multiple_results=False) for key, value in functions.items()}
    return rules | {lax.linalg.lu_p: lower_fun(lu)}
