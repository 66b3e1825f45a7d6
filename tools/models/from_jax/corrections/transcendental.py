"""Special functions, and the distributions that are made of them."""

import math
from collections.abc import Sequence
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
from .replacing import REPLACEMENTS, choose, power_series, replaces, set_slopes, slope_of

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
