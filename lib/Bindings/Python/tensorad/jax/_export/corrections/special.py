"""Special functions that are ops of TensorAD, so that no approximation is differentiated."""

import inspect
import math
from functools import cache, partial
from typing import Any

import jax.numpy as jnp
from jax import lax
from jax._src.lax.special import random_gamma_grad_impl
from jax._src.numpy.util import promote_args_inexact
from jax.scipy import special

from ..hooks import Function, get_original
from ..native import Native
from ..operations import create
from .replacing import REPLACEMENTS, replaces, slope_of, with_slopes


@cache
def make_derivative(name: str, original: Function, orders: tuple[int, ...]) -> Native:
    """Of an op that also stands for its partial derivatives."""
    function = original
    for position, order in enumerate(orders):
        for _ in range(order):
            function = partial(slope_of(function, position), None)

    def slope(position: int, _: Any, *point: Any) -> Any:
        raised = tuple(order + (i == position) for i, order in enumerate(orders))
        return make_derivative(name, original, raised)(*point)

    attributes = {"derivative": orders} if any(orders) else {}
    return Native(
        lambda *point: create(f"tad.{name}", point, point[:1], **attributes),
        function,
        [partial(slope, position) for position in range(len(orders))],
    )


def use_op(function: Any, native: Native) -> None:
    """Any further arguments of `function` only tune its approximation."""
    original, count = get_original(function), len(native.slopes)
    signature = inspect.signature(original)

    def call(*args: Any, **kwargs: Any) -> Any:
        point = signature.bind(*args, **kwargs).args[:count]
        if len(point) < count or any(x is None or jnp.iscomplexobj(x) for x in point):
            return original(*args, **kwargs)
        return native(*jnp.broadcast_arrays(*promote_args_inexact(original.__name__, *point)))

    REPLACEMENTS[function] = call


def with_slope(name: str, function: Any, slope: Function) -> None:
    create_op = lambda x: create(f"tad.{name}", [x], [x])  # noqa: E731
    use_op(function, Native(create_op, get_original(function), [slope]))


for function, name, orders in [
    (lax.igamma, "gammainc", (0, 0)),
    (lax.igammac, "gammaincc", (0, 0)),
    (lax.betainc, "betainc", (0, 0, 0)),
    (lax.zeta, "zeta", (0, 0)),
    (lax.bessel_i0e, "bessel_i0e", (0,)),
    (lax.bessel_i1e, "bessel_i1e", (0,)),
    (jnp.i0, "bessel_i0", (0,)),
    (special.i0, "bessel_i0", (0,)),
    (special.i1, "bessel_i1", (0,)),
    (special.zeta, "zeta", (0, 0)),
    (special.betaln, "betaln", (0, 0)),
    (special.log_ndtr, "log_ndtr", (0,)),
    # Older versions of JAX do not have it.
    (getattr(special, "erfcx", None), "erfcx", (0,)),
]:
    if function:
        use_op(function, make_derivative(name, get_original(function), orders))

igamma = get_original(lax.igamma)
igamma_by_a, igamma_by_x = (make_derivative("gammainc", igamma, x) for x in ((1, 0), (0, 1)))
use_op(lax.igamma_grad_a, igamma_by_a)
with_slope("gamma", special.gamma, lambda y, x: y * lax.digamma(x))
with_slope("ndtr", special.ndtr, lambda _, x: jnp.exp(-x * x / 2) / math.sqrt(2 * math.pi))
NDTRI = Native(
    lambda p: create("tad.ndtri", [p], [p]),
    get_original(special.ndtri),
    [lambda y, _: jnp.exp(y * y / 2) * math.sqrt(2 * math.pi)],
)


def ndtri(p: Any) -> Any:
    return NDTRI(p)


def ndtri_slope(y: Any, p: Any) -> Any:
    """√(2π) exp(y² / 2), in a form that does not magnify the error of y, as the op's rule does."""
    ratio = jnp.where(jnp.isinf(y), 1, special.erfcx(abs(y) / math.sqrt(2)))
    return math.sqrt(math.pi / 2) * ratio / jnp.minimum(p, 1 - p)


REPLACEMENTS[special.ndtri] = with_slopes(
    ndtri, with_slopes(ndtri_slope, lambda slope, y, _: y * slope, None)
)


@replaces(random_gamma_grad_impl)
def move_gamma_sample(_: Function, a: Any, x: Any, **__: Any) -> Any:
    """Its slope by `a` at a constant probability."""
    density = igamma_by_x(a, x)
    return jnp.where((x == 0) | (density == 0), 0, -igamma_by_a(a, x) / density)
