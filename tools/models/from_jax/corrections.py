"""Smooth functions of JAX's library whose own derivatives are wrong somewhere.

Most are written with an absolute value, a maximum or a special case, or are approximations.
"""

import inspect
import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax, nn
from jax._src.lax.special import igamma_gradx
from jax._src.numpy.lax_numpy import _i0
from jax._src.numpy.linalg import _det
from jax._src.numpy.util import promote_args_inexact
from jax._src.scipy.spatial.transform import _as_rotvec, _from_rotvec
from jax._src.scipy.special import _zeta_series_expansion
from jax.custom_derivatives import SymbolicZero
from jax.scipy import special, stats

from .hooks import Function, get_original

REPLACEMENTS: dict[Any, Function] = {}
BERNOULLI = 1, 1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510
"""The numbers of even index."""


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


def choose(condition: Any, x: Any, then: Function, otherwise: Function) -> Any:
    """Neither side sees the other's points, where it may be singular. They get 0 and 1."""
    first, second = then(jnp.where(condition, x, 0)), otherwise(jnp.where(condition, 1, x))
    return jnp.where(condition, first, second)


def power_series(coefficient: Callable[[int], float], x: Any, terms: int = 13) -> Any:
    return reduce(lambda total, k: total * x + coefficient(k), reversed(range(terms)), 0.0)


# Elementary functions


def sinc_slope(_: Any, x: Any) -> Any:
    def near(z: Any) -> Any:
        return -z * power_series(lambda k: (2 * k + 2) / math.factorial(2 * k + 3), -z * z)

    z = math.pi * x
    return math.pi * choose(abs(z) < 1.5, z, near, lambda z: (jnp.cos(z) - jnp.sin(z) / z) / z)


def boxcox_slope(logarithm: Any, power: Any) -> Any:
    """By the power, of expm1(power · logarithm) / power."""
    z = power * logarithm
    is_near = abs(z) < 1
    z = jnp.where(z < -1000, -1000, z)  # At the logarithm of 0, the limit of z · exp(z) is 0.
    near = partial(power_series, lambda k: (k + 1) / math.factorial(k + 2), terms=24)
    factor = choose(is_near, z, near, lambda z: z * jnp.exp(z) - jnp.expm1(z))
    return factor * choose(is_near, power, lambda _: logarithm**2, lambda power: power**-2)


def divide(x: Any, y: Any) -> Any:
    """0 / 0 is 0."""
    return x / jnp.where((x == 0) & (y == 0), 1, y)


set_slopes(jnp.sinc, sinc_slope)
set_slopes(jnp.hypot, lambda h, x, _: divide(x, h) * (h != 0), lambda h, _, y: divide(y, h) * (h != 0))
set_slopes(special.xlogy, lambda _, x, y: jnp.log(y), lambda _, x, y: divide(x, y))
set_slopes(special.xlog1py, lambda _, x, y: jnp.log1p(y), lambda _, x, y: divide(x, 1 + y))
set_slopes(
    special.boxcox, lambda _, x, p: x ** (p - 1), lambda _, x, p: boxcox_slope(jnp.log(x), p)
)
set_slopes(
    special.boxcox1p,
    lambda _, x, p: (1 + x) ** (p - 1),
    lambda _, x, p: boxcox_slope(jnp.log1p(x), p),
)


@replaces(jnp.ldexp)
def ldexp(original: Function, x: Any, exponent: Any) -> Any:
    y = original(x, exponent)
    scale = original(jnp.ones((), y.dtype), exponent)
    return jnp.where((x == 0) & jnp.isfinite(scale), x * scale, y)


# Special functions


def bessel_i1_slope(x: Any) -> Any:
    """Near 0, where I₀ - I₁ / x cancels."""
    return power_series(lambda k: (k + 0.5) / math.factorial(k) ** 2 / (k + 1), x * x / 4)


def i1_slope(y: Any, x: Any) -> Any:
    return choose(abs(x) < 1, x, bessel_i1_slope, lambda safe: special.i0(x) - y / safe)


def i1e_slope(y: Any, x: Any) -> Any:
    def near(x: Any) -> Any:
        return jnp.exp(-abs(x)) * bessel_i1_slope(x)

    return choose(abs(x) < 1, x, near, lambda safe: special.i0e(x) - y / safe) - jnp.sign(x) * y


def trigamma(x: Any) -> Any:
    """Its derivatives are the same Euler-Maclaurin sums for the higher polygamma functions.

    JAX's `polygamma` is ten times as long, and does not reflect a negative x.
    """
    is_negative = x < 0
    z = jnp.where(is_negative, 1 - x, x)
    head = ((z[..., None] + jnp.arange(12, dtype=x.dtype)) ** -2).sum(-1)
    w = 1 / (z + 12)
    total = head + w * (w / 2 + power_series(BERNOULLI.__getitem__, w * w, len(BERNOULLI)))
    angle = math.pi * jnp.where(is_negative, x - jnp.round(x), 0.5)
    return jnp.where(is_negative, (math.pi / jnp.sin(angle)) ** 2 - total, total)


def spence_slope(_: Any, x: Any) -> Any:
    near = partial(power_series, lambda k: -1 / (k + 1), terms=30)
    is_near = abs(1 - x) < 0.2
    return jnp.where(is_near, near(is_near * (1 - x)), jnp.log(x) / jnp.where(is_near, 1, 1 - x))


def expn_slope(_: Any, n: Any, x: Any) -> Any:
    """JAX has no E₋₁, and its Eₙ(0) is 1 / n for 1 / (n - 1)."""
    e0 = jnp.exp(-x) / jnp.where(n > 1, 1, x)
    lower = special.expn(jnp.maximum(n - 1, 1), x)
    lower += jnp.where((x == 0) & (n > 2), 1 / jnp.maximum((n - 1) * (n - 2), 1), 0)
    return -jnp.where(n > 1, lower, jnp.where(n == 1, e0, e0 + e0 / jnp.where(n > 1, 1, x)))


def power_at_zero(x: Any, power: Any) -> tuple[Any, Any]:
    """Two factors of x ** power: itself where x is 0 and else 1, and the logarithm of the rest."""
    is_zero = x == 0
    return jnp.where(is_zero, x, 1) ** power, power * jnp.log(jnp.where(is_zero, 1, x))


@replaces(igamma_gradx)
def igamma_tangent(_: Function, tangent: Any, a: Any, x: Any) -> Any:
    factor, logarithm = power_at_zero(x, a - 1)
    return tangent * (factor * jnp.exp(logarithm - x - lax.lgamma(a)))


def beta_density(_: Any, a: Any, b: Any, x: Any) -> Any:
    (left, log_left), (right, log_right) = power_at_zero(x, a - 1), power_at_zero(1 - x, b - 1)
    return left * right * jnp.exp(log_left + log_right - log_beta(a, b))


def log_beta(a: Any, b: Any) -> Any:
    return lax.lgamma(a) + lax.lgamma(b) - lax.lgamma(a + b)


def hypergeometric(above: Sequence[Any], below: Any, x: Any) -> Any:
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


def hyp1f1(a: Any, b: Any, x: Any) -> Any:
    """By Kummer's transformation where the terms would cancel."""
    flips = x < 0
    series = hypergeometric([jnp.where(flips, b - a, a)], b, jnp.where(flips, -x, x))
    return jnp.exp(jnp.where(flips, x, 0)) * series


def hyp2f1(a: Any, b: Any, c: Any, x: Any) -> Any:
    """By Pfaff's transformation where the terms would cancel."""
    flips = x < 0
    base = jnp.where(flips, 1 - x, 1)
    series = hypergeometric([a, jnp.where(flips, c - b, b)], c, jnp.where(flips, -x, x) / base)
    return base**-a * series


def betainc(a: Any, b: Any, x: Any) -> Any:
    """Up to a constant."""
    flips = x > (a + 1) / (a + b + 2)
    a, b, x = jnp.where(flips, b, a), jnp.where(flips, a, b), jnp.where(flips, 1 - x, x)
    factor, logarithm = power_at_zero(x, a)
    scale = factor * jnp.exp(logarithm + b * jnp.log1p(-x) - log_beta(a, b)) / a
    return jnp.where(flips, -scale, scale) * hypergeometric([a + b, 1], a + 1, x)


def wide(function: Function) -> Function:
    """Computes in f32 at least."""
    return lambda *xs: function(*(x.astype(jnp.promote_types(x.dtype, jnp.float32)) for x in xs))


@replaces(special.poch)
def poch(_: Function, z: Any, m: Any) -> Any:
    """Near the pole of Γ(z) at 0, it divides by Γ(z + 1) / z."""
    z, m = promote_args_inexact("poch", z, m)
    is_near = (abs(z) < 0.5) & (z + m > 0)
    ratio = special.gamma(z + m) / special.gamma(jnp.where(is_near, z + 1, z))
    return jnp.where((m == 0) & ~jnp.isfinite(ratio), 1, jnp.where(is_near, z, 1) * ratio)


set_slopes(_i0, lambda _, x: special.i1(x))
set_slopes(special.i0, lambda _, x: special.i1(x))
set_slopes(special.i1, i1_slope)
set_slopes(lax.bessel_i1e, i1e_slope)
set_slopes(lax.digamma, lambda _, x: trigamma(x))
set_slopes(lax.polygamma, None, lambda _, order, x: lax.polygamma(order + 1, x))
set_slopes(special.betaln, slope_of(log_beta, 0), slope_of(log_beta, 1))
set_slopes(lax.betainc, slope_of(wide(betainc), 0), slope_of(wide(betainc), 1), beta_density)
set_slopes(special.ndtri, lambda y, _: math.sqrt(2 * math.pi) * jnp.exp(y * y / 2))
set_slopes(special.spence, spence_slope)
set_slopes(special.expn, None, expn_slope)
for zeta in (lax.zeta, special.zeta):
    set_slopes(zeta, slope_of(_zeta_series_expansion, 0), lambda _, s, q: -s * lax.zeta(s + 1, q))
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

fresnel = jax.custom_jvp(get_original(special.fresnel))
fresnel.defjvps(lambda t, _, x: (jnp.sin(math.pi / 2 * x * x) * t, jnp.cos(math.pi / 2 * x * x) * t))
REPLACEMENTS[special.fresnel] = fresnel


# Distributions


def gennorm_exponent(x: Any, beta: Any) -> Any:
    """|x| ** beta, which has a kink at 0 only if beta is at most 1."""
    return jnp.where(beta > 1, jnp.where(x < 0, -x, x), abs(x)) ** beta


@replaces(stats.gennorm.logpdf)
def gennorm_logpdf(original: Function, x: Any, beta: Any) -> Any:
    x, beta = promote_args_inexact("gennorm.logpdf", x, beta)
    return original(jnp.zeros_like(x), beta) - gennorm_exponent(x, beta)


@replaces(stats.gennorm.cdf)
def gennorm_cdf(original: Function, x: Any, beta: Any) -> Any:
    def near(x: Any) -> Any:
        mean = special.hyp1f1(1 / beta, 1 + 1 / beta, -gennorm_exponent(x, beta))
        return 0.5 + x * stats.gennorm.pdf(jnp.zeros_like(x), beta) * mean

    x, beta = promote_args_inexact("gennorm.cdf", x, beta)
    return choose(x == 0, x, near, lambda x: original(x, beta))


# Functions of arrays


@replaces(nn.standardize)
def standardize(original: Function, *args: Any, algorithm: str = "fast", **kwargs: Any) -> Any:
    """The fast algorithm clips the variance at 0, which is where equal elements put it."""
    return original(*args, algorithm="stable" if algorithm == "fast" else algorithm, **kwargs)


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
        down, across = (jnp.where(places == k, x, jnp.where(places == x, k, places)) for x in (i, j))
        a = a[down][:, across]
        sign = jnp.where((i == k) == (j == k), sign, -sign)
        rest = a - jnp.outer(divide(a[:, k], a[k, k]), a[k])
        return rest, rows[down], columns[across], sign, a[k, k]

    one = jnp.ones((), a.dtype)
    _, rows, columns, sign, pivot = lax.fori_loop(0, len(a) - 4, eliminate, (a, places, places, one, one))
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


@replaces(_from_rotvec)
def from_rotvec(original: Function, vector: Any, degrees: Any) -> Any:
    """The angle is a norm, which has a kink at 0."""

    def near(half: Any) -> Any:
        sinc = power_series(lambda k: 1 / math.factorial(2 * k + 1), -half @ half)
        return jnp.append(sinc * half, power_series(lambda k: 1 / math.factorial(2 * k), -half @ half))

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
