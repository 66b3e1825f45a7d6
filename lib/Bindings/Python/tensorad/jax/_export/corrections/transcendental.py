"""Special functions that TensorAD has no op for, and distributions that are made of them."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax._src.numpy.util import promote_args_inexact
from jax.scipy import special, stats

from ..hooks import Function, get_original
from .replacing import REPLACEMENTS, choose, power_series, replaces, set_slopes

BERNOULLI = 1, 1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510
"""The numbers of even index."""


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


set_slopes(special.poch, poch_slope, lambda y, z, m: y * lax.digamma(z + m))
set_slopes(special.spence, spence_slope)
set_slopes(special.expn, None, expn_slope)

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
