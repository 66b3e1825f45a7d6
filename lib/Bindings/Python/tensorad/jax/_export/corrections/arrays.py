"""Functions of whole arrays: normalizations, factorizations, eigenvalues and rotations."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax, nn
from jax._src.lax.linalg import _cholesky_update_jax_fn
from jax._src.numpy.util import promote_args_inexact
from jax._src.scipy.spatial.transform import _as_rotvec, _from_rotvec
from jax.scipy import linalg, special

from ..hooks import Function
from .replacing import choose, power_series, replaces, slope_of, with_derivatives


@replaces(nn.standardize)
def standardize(
    original: Function,
    x: Any,
    axis: Any = -1,
    mean: Any = None,
    variance: Any = None,
    epsilon: Any = 1e-5,
    where: Any = None,
    **options: Any,
) -> Any:
    """The fast algorithm clips the variance at 0, which is where equal elements put it."""
    if mean is None and variance is None and options.get("algorithm", "fast") == "fast":
        mean, squares = (jnp.mean(y, axis, keepdims=True, where=where) for y in (x, x * x))
        stable = jnp.mean(jnp.square(x - mean), axis, keepdims=True, where=where)
        variance = with_derivatives(jnp.clip(squares - jnp.square(mean), 0), stable)
    return original(x, axis, mean, variance, epsilon, where, **options)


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
    return with_derivatives(clipped, covariance / deviations / deviations[:, None])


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
        # A large `y` has lost the digits that tell the shares.
        top = jnp.max(a, axis, keepdims=True, where=b != 0, initial=-jnp.inf)
        shifted = a - lax.stop_gradient(jnp.where(jnp.isfinite(top), top, 0))
        terms = jnp.exp(jnp.minimum(shifted, math.floor(math.log(jnp.finfo(y.dtype).max))))
        total = (b * terms).sum(axis, keepdims=True)
        change = (b * terms / total * da + terms / total * db).sum(axis, keepdims=True)
        return (y, sign), (change, jnp.zeros_like(sign))

    weighted.defjvp(jvp)
    y, sign = (x if keepdims else x.squeeze(axis) for x in weighted(a, b))
    return (y, sign) if return_sign else jnp.where(sign < 0, jnp.nan, y)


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
