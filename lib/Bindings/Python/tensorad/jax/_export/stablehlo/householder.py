"""The QR factorization in LAPACK's form of reflections, which `tad.qr` does not give.

Column k has v below the diagonal, whose element k is 1, and Q is the product of the I - τ v vᴴ.
"""

from typing import Any

import jax.numpy as jnp
from jax import lax


def reflect(v: Any, tau: Any, c: Any) -> Any:
    return c - (tau[..., None] * v)[..., None] * (v.conj()[..., None, :] @ c)


def get_vector(column: Any, k: Any) -> Any:
    rows = jnp.arange(column.shape[-1])
    return jnp.where(rows > k, column, (rows == k).astype(column.dtype))


def square(x: Any) -> Any:
    return (x * x.conj()).real


def factor(a: Any, *, pivoting: bool) -> tuple[Any, Any, Any]:
    """The reflections with R, the order of the columns, and each τ."""
    rows, columns = (jnp.arange(size) for size in a.shape[-2:])

    def eliminate(state: tuple[Any, Any], k: Any) -> tuple[Any, Any]:
        a, order = state
        if pivoting:
            sizes = jnp.where(rows[:, None] >= k, square(a), 0).sum(-2)
            pivot = jnp.argmax(jnp.where(columns >= k, sizes, -1), -1, keepdims=True)
            swap = jnp.where(columns == k, pivot, jnp.where(columns == pivot, k, columns))
            order = jnp.take_along_axis(order, swap, -1, mode="clip")
            a = jnp.take_along_axis(a, swap[..., None, :], -1, mode="clip")
        column = a[..., k]
        alpha, tail = column[..., k], jnp.where(rows > k, column, 0)
        # The scale keeps the squares in range.
        scale = jnp.maximum(abs(tail).max(-1), abs(alpha))
        is_done = (tail == 0).all(-1) & (alpha.imag == 0)
        scale = jnp.where(is_done, 1, scale)
        squares = square(tail / scale[..., None]).sum(-1) + square(alpha / scale)
        norm = scale * jnp.sqrt(jnp.where(is_done, 1, squares))
        beta = jnp.where(jnp.signbit(alpha.real), norm, -norm)
        tau = jnp.where(is_done, 0, (beta - alpha) / beta)
        v = get_vector(tail / (alpha - beta)[..., None], k)
        diagonal = jnp.where(is_done, alpha, beta)[..., None]
        column = jnp.where(rows > k, v, jnp.where(rows == k, diagonal, column))
        a = jnp.where(columns > k, reflect(v, tau.conj(), a), a)
        return (jnp.where(columns == k, column[..., None], a), order), tau

    order = jnp.broadcast_to(columns, (*a.shape[:-2], len(columns)))
    (a, order), taus = lax.scan(eliminate, (a, order), jnp.arange(min(a.shape[-2:])))
    return a, order, jnp.moveaxis(taus, 0, -1)


def multiply(a: Any, taus: Any, c: Any, *, left: bool, transpose: bool) -> Any:
    """Q or Qᴴ times `c`, or `c` times that."""
    if not left:
        return multiply(a, taus, c.mT.conj(), left=True, transpose=not transpose).mT.conj()

    def apply(c: Any, k: Any) -> tuple[Any, None]:
        tau = taus[..., k]
        return reflect(get_vector(a[..., k], k), tau.conj() if transpose else tau, c), None

    return lax.scan(apply, c, jnp.arange(taus.shape[-1]), reverse=not transpose)[0]
