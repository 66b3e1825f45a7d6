"""Functions of whole arrays: normalizations, determinants, eigenvalues and rotations."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax, nn
from jax._src.lax.linalg import _cholesky_update_jax_fn
from jax._src.numpy.linalg import _det
from jax._src.numpy.util import promote_args_inexact
from jax._src.scipy.spatial.transform import _as_rotvec, _from_rotvec
from jax.scipy import linalg, special

from ..hooks import Function
from .replacing import choose, divide, power_series, replaces, slope_of


@replaces(nn.standardize)
def standardize(original: Function, *args: Any, algorithm: str = "fast", **kwargs: Any) -> Any:
    """The fast algorithm clips the variance at 0, which is where equal elements put it."""
    return original(*args, algorithm="stable" if algorithm == "fast" else algorithm, **kwargs)


@replaces(jnp.corrcoef)
def corrcoef(
    original: Function, x: Any, y: Any = None, rowvar: bool = True, dtype: Any = None
) -> Any:
    """JAX clips it to [-1, 1], which is where proportional variables put it."""
    clipped = original(x, y, rowvar, dtype)
    if not clipped.ndim or jnp.iscomplexobj(clipped):
        return clipped
    covariance = jnp.cov(x, y, rowvar, dtype=dtype)
    deviations = jnp.sqrt(jnp.diag(covariance))
    smooth = covariance / deviations / deviations[:, None]
    return lax.stop_gradient(clipped) + (smooth - lax.stop_gradient(smooth))


@replaces(special.logsumexp)
def logsumexp(
    original: Function,
    a: Any,
    axis: Any = None,
    b: Any = None,
    keepdims: bool = False,
    return_sign: bool = False,
    where: Any = None,
) -> Any:
    """JAX drops a term whose weight is 0, and with it the slope by that weight."""
    if b is None or jnp.iscomplexobj(a) or jnp.iscomplexobj(b):
        return original(a, axis, b, keepdims, return_sign, where)
    if where is not None:
        a, b = jnp.where(where, a, -jnp.inf), jnp.where(where, b, 0)
    a, b = jnp.broadcast_arrays(*promote_args_inexact("logsumexp", a, b))
    weighted = jax.custom_jvp(lambda a, b: original(a, axis, b, True, True))

    def jvp(point: Sequence[Any], tangents: Sequence[Any]) -> Any:
        (a, b), (da, db) = point, tangents
        y, sign = weighted(a, b)
        shares = jnp.exp(jnp.minimum(a - y, math.floor(math.log(jnp.finfo(y.dtype).max))))
        total = (shares * (b * da + db)).sum(axis, keepdims=True)
        return (y, sign), (sign * total, jnp.zeros_like(sign))

    weighted.defjvp(jvp)
    y, sign = (x if keepdims else x.squeeze(axis) for x in weighted(a, b))
    return (y, sign) if return_sign else jnp.where(sign < 0, jnp.nan, y)


def det_by_minors(a: Any) -> Any:
    """Of a 4 by 4 matrix."""
    others = jnp.stack([jnp.delete(a[1:], column, 1) for column in range(4)])
    return (a[0] * jnp.linalg.det(others) * jnp.array([1, -1, 1, -1], a.dtype)).sum()


def pivot_fully(a: Any) -> tuple[Any, Any, Any, Any]:
    """Orders of rows and columns that put any lack of rank last, their sign, and the last pivot."""
    places = jnp.arange(len(a))

    def eliminate(k: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
        a, rows, columns, sign, _ = state
        sizes = jnp.where(jnp.minimum(places, places[:, None]) >= k, abs(a), -1)
        i, j = jnp.unravel_index(jnp.argmax(sizes), a.shape)
        down, across = (
            jnp.where(places == k, x, jnp.where(places == x, k, places)) for x in (i, j)
        )
        a = a[down][:, across]
        sign = jnp.where((i == k) == (j == k), sign, -sign)
        rest = a - jnp.outer(divide(a[:, k], a[k, k]), a[k])
        return rest, rows[down], columns[across], sign, a[k, k]

    one = jnp.ones((), a.dtype)
    _, rows, columns, sign, pivot = lax.fori_loop(
        0, len(a) - 4, eliminate, (a, places, places, one, one)
    )
    return rows, columns, sign, pivot


@partial(jnp.vectorize, signature="(n,n)->()")
def det_by_blocks(a: Any) -> Any:
    """Divides by none of the last four pivots, so it is smooth at a singular matrix.

    If an earlier one is 0, so are the first four derivatives.
    """
    if len(a) == 4:
        return det_by_minors(a)
    rows, columns, sign, pivot = pivot_fully(lax.stop_gradient(a))
    a = jnp.where(pivot == 0, jnp.eye(len(a), dtype=a.dtype), a[rows][:, columns])
    complement = a[-4:, -4:] - a[-4:, :-4] @ jnp.linalg.solve(a[:-4, :-4], a[:-4, -4:])
    corner_sign, logarithm = jnp.linalg.slogdet(a[:-4, :-4])
    scale = jnp.where(pivot == 0, 0, sign * corner_sign) * jnp.exp(logarithm)
    return scale * det_by_minors(complement)


@replaces(_det)
def det(original: Function, a: Any) -> Any:
    if a.shape[-1] < 4 or jnp.iscomplexobj(a):
        return a[..., 0, 0] if a.shape[-1] == 1 else original(a)
    return det_by_blocks(a)


@replaces(_cholesky_update_jax_fn)
def cholesky_update(_: Function, upper: Any, z: Any) -> Any:
    """JAX skips the rotation wherever `z` has a 0."""
    for k in range(len(z)):
        x = jnp.where((z[k] == 0) & (upper[k, k] <= 0), 1, upper[k, k])
        cosine, sine = jnp.stack([x, z[k]]) / jnp.hypot(x, z[k])
        upper, z = upper.at[k].set(cosine * upper[k] + sine * z), cosine * z - sine * upper[k]
    return upper


def characteristic_polynomial(diagonal: Any, squares: Any, x: Any) -> Any:
    """Of a tridiagonal matrix, up to a constant factor that keeps it from overflowing."""

    def add_row(minors: tuple[Any, Any], row: tuple[Any, Any]) -> tuple[Any, None]:
        before, last = minors
        new = (row[0] - x) * last - row[1] * before
        size = lax.stop_gradient(jnp.maximum(abs(last), abs(new)))
        size = jnp.where(size == 0, 1, size)
        return (last / size, new / size), None

    return lax.scan(add_row, (jnp.ones_like(x), diagonal[0] - x), (diagonal[1:], squares))[0][1]


@replaces(linalg.eigh_tridiagonal)
def eigh_tridiagonal(original: Function, d: Any, e: Any, **options: Any) -> Any:
    """JAX finds the eigenvalues by bisection."""
    if not options.get("eigvals_only") or jnp.iscomplexobj(d):
        return original(d, e, **options)
    eigenvalues = jax.custom_jvp(lambda d, e: original(d, e, **options))

    def jvp(point: Sequence[Any], tangents: Sequence[Any]) -> Any:
        d, e = point
        x = eigenvalues(d, e)
        slope = slope_of(characteristic_polynomial, 2)(None, d, e * e, x)
        _, change = jax.jvp(lambda d, e: characteristic_polynomial(d, e * e, x), point, tangents)
        return x, -change / slope

    eigenvalues.defjvp(jvp)
    return eigenvalues(jnp.asarray(d), jnp.asarray(e))


@replaces(_from_rotvec)
def from_rotvec(original: Function, vector: Any, degrees: Any) -> Any:
    """The angle is a norm, which has a kink at 0."""

    def near(half: Any) -> Any:
        sinc = power_series(lambda k: 1 / math.factorial(2 * k + 1), -half @ half)
        return jnp.append(
            sinc * half, power_series(lambda k: 1 / math.factorial(2 * k), -half @ half)
        )

    half = jnp.where(degrees, jnp.deg2rad(vector), vector) / 2
    return choose(half @ half < 1, half, near, lambda half: original(2 * half, False))


@replaces(_as_rotvec)
def as_rotvec(original: Function, quaternion: Any, degrees: Any) -> Any:
    axis, real = quaternion[:3], quaternion[3]
    is_near = axis @ axis < 0.01 * real**2
    tangent = axis / jnp.where(is_near, real, 1)
    near = 2 * tangent * power_series(lambda k: 1 / (2 * k + 1), -tangent @ tangent)
    near *= jnp.sqrt(quaternion @ quaternion)
    far = original(jnp.where(is_near, 1, quaternion), degrees)
    return jnp.where(is_near, jnp.where(degrees, jnp.rad2deg(near), near), far)
