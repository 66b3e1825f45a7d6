"""Elementary functions that have a removable singularity or a special case."""

import math
from functools import partial
from typing import Any

import jax.numpy as jnp
from jax.scipy import special

from ..hooks import Function
from .replacing import choose, divide, power_series, replaces, set_slopes, with_slopes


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


def boxcox1p_slope(_: Any, x: Any, power: Any) -> Any:
    """1 + x loses the digits of a small x."""
    return choose(
        abs(x) < 0.5,
        x,
        lambda x: jnp.exp((power - 1) * jnp.log1p(x)),
        lambda x: (1 + x) ** (power - 1),
    )


# At the origin it is 0 to every order, as the slope of `abs` is. The quotient rule would cancel.
cosine: Function = with_slopes(
    lambda x, y: divide(x, jnp.hypot(x, y)),
    lambda _, x, y: divide(cosine(y, x) ** 2, jnp.hypot(x, y)),
    lambda c, x, y: -divide(c * cosine(y, x), jnp.hypot(x, y)),
)

set_slopes(jnp.sinc, sinc_slope)
set_slopes(jnp.hypot, lambda _, x, y: cosine(x, y), lambda _, x, y: cosine(y, x))
set_slopes(special.xlogy, lambda _, x, y: jnp.log(y), lambda _, x, y: divide(x, y))
set_slopes(special.xlog1py, lambda _, x, y: jnp.log1p(y), lambda _, x, y: divide(x, 1 + y))
# JAX has these from 0.10.2.
if hasattr(special, "boxcox"):
    set_slopes(
        special.boxcox, lambda _, x, p: x ** (p - 1), lambda _, x, p: boxcox_slope(jnp.log(x), p)
    )
    set_slopes(special.boxcox1p, boxcox1p_slope, lambda _, x, p: boxcox_slope(jnp.log1p(x), p))


@replaces(jnp.ldexp)
def ldexp(original: Function, x: Any, exponent: Any) -> Any:
    y = original(x, exponent)
    scale = original(jnp.ones((), y.dtype), exponent)
    return jnp.where((x == 0) & jnp.isfinite(scale), x * scale, y)
