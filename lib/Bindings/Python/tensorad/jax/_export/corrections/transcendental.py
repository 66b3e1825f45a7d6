"""Special functions, and the distributions that are made of them."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax._src.lax.special import igamma_gradx
from jax._src.numpy.lax_numpy import _i0
from jax._src.numpy.util import promote_args_inexact
from jax._src.scipy.special import _zeta_series_expansion
from jax.scipy import special, stats

from ..hooks import Function, get_original
from .hypergeometric import sum_series
from .replacing import (
    REPLACEMENTS,
    choose,
    power_series,
    replaces,
    set_slopes,
    slope_of,
    wide,
    with_slopes,
)

BERNOULLI = 1, 1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510
"""The numbers of even index."""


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


def ndtri_slope(y: Any, p: Any) -> Any:
    """√(2π) exp(y² / 2), in a form that does not magnify the error of y."""
    ratio = jnp.where(jnp.isinf(y), 1, special.erfcx(abs(y) / math.sqrt(2)))
    return math.sqrt(math.pi / 2) * ratio / jnp.minimum(p, 1 - p)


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
    """x ** power as factor · exp(logarithm), in which the factor is 1 unless x is 0."""
    is_zero = x == 0
    return jnp.where(is_zero, x, 1) ** power, power * jnp.log(jnp.where(is_zero, 1, x))


@replaces(igamma_gradx)
def igamma_tangent(_: Function, tangent: Any, a: Any, x: Any) -> Any:
    factor, logarithm = power_at_zero(x, a - 1)
    return tangent * (factor * jnp.exp(logarithm - x - lax.lgamma(a)))


def beta_density(_: Any, a: Any, b: Any, x: Any) -> Any:
    (left, log_left), (right, _) = power_at_zero(x, a - 1), power_at_zero(1 - x, b - 1)
    log_right = (b - 1) * jnp.log1p(-jnp.where(x == 1, 0, x))
    return left * right * jnp.exp(log_left + log_right - log_beta(a, b))


def log_beta(a: Any, b: Any) -> Any:
    return lax.lgamma(a) + lax.lgamma(b) - lax.lgamma(a + b)


def betainc(a: Any, b: Any, x: Any) -> Any:
    """Up to a constant."""
    flips = x > (a + 1) / (a + b + 2)
    a, b, x = jnp.where(flips, b, a), jnp.where(flips, a, b), jnp.where(flips, 1 - x, x)
    factor, logarithm = power_at_zero(x, a)
    scale = factor * jnp.exp(logarithm + b * jnp.log1p(-x) - log_beta(a, b)) / a
    return jnp.where(flips, -scale, scale) * sum_series([a + b, 1], a + 1, x)


def digamma_difference(x: Any, step: Any) -> Any:
    """ψ(x + step) - ψ(x), a term at a time, so that a short step does not cancel."""
    is_positive = (x > 0) & (x + step > 0)
    z, h = jnp.where(is_positive, x, 1), jnp.where(is_positive, step, 0)
    shifts = jnp.arange(12, dtype=z.dtype)
    head = (h[..., None] / ((z + h)[..., None] + shifts) / (z[..., None] + shifts)).sum(-1)
    ratio = h / (z + 12)
    is_short = ratio > -0.5
    logarithm = jnp.where(is_short, jnp.log1p(is_short * ratio), jnp.log((z + h + 12) / (z + 12)))
    powers = jnp.array([1, *range(2, 2 * len(BERNOULLI), 2)], z.dtype)
    weights = jnp.array([1 / 2, *BERNOULLI[1:]], z.dtype) / powers
    nearer = jnp.where(h < 0, z + h, z) + 12
    sign = jnp.where(h < 0, -1, 1).astype(z.dtype)
    drops = -jnp.expm1(-powers * (sign * logarithm)[..., None]) * nearer[..., None] ** -powers
    far = jnp.where(is_positive, 1, x)
    plain = lax.digamma(far + jnp.where(is_positive, 0, step)) - lax.digamma(far)
    return jnp.where(is_positive, head + logarithm + sign * (weights * drops).sum(-1), plain)


def poch_slope(y: Any, z: Any, m: Any) -> Any:
    """By z. Near the pole of Γ(z) at 0, it takes Γ(z + 1) / z for that."""
    is_near = abs(z) < jnp.minimum(m / 2, 0.5)
    ratio = special.gamma(jnp.where(is_near, z + m, 1)) / special.gamma(is_near * z + 1)
    return y * digamma_difference(z + is_near, m - is_near) + jnp.where(is_near, ratio, 0)


set_slopes(_i0, lambda _, x: special.i1(x))
set_slopes(special.i0, lambda _, x: special.i1(x))
set_slopes(special.i1, i1_slope)
set_slopes(lax.bessel_i1e, i1e_slope)
set_slopes(lax.digamma, lambda _, x: trigamma(x))
set_slopes(
    special.betaln,
    lambda _, a, b: -digamma_difference(a, b),
    lambda _, a, b: -digamma_difference(b, a),
)
set_slopes(special.poch, poch_slope, lambda y, z, m: y * lax.digamma(z + m))
set_slopes(lax.betainc, slope_of(wide(betainc), 0), slope_of(wide(betainc), 1), beta_density)
set_slopes(special.ndtri, with_slopes(ndtri_slope, lambda slope, y, _: y * slope, None))
set_slopes(special.spence, spence_slope)
set_slopes(special.expn, None, expn_slope)
for zeta in (lax.zeta, special.zeta):
    set_slopes(zeta, slope_of(_zeta_series_expansion, 0), lambda _, s, q: -s * lax.zeta(s + 1, q))

fresnel = jax.custom_jvp(get_original(special.fresnel))
fresnel.defjvps(
    lambda t, _, x: (jnp.sin(math.pi / 2 * x * x) * t, jnp.cos(math.pi / 2 * x * x) * t)
)
REPLACEMENTS[special.fresnel] = fresnel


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
