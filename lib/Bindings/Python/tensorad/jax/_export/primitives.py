"""Lowerings that take the place of JAX's, where its StableHLO would have lost too much."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.extend.core import primitives
from jax.interpreters import mlir

from . import libraries, native
from .operations import create_like
from .stablehlo.matrices import lu
from .stablehlo.order import scan_along

Lowering = Callable[..., Any]
# From this many numbers on, Threefry's rounds are one fused kernel and not a loop.
LEAST_UNROLLED = 64


def get_own_lowering(primitive: Any) -> Lowering:
    """JAX's, for a CPU."""
    entry = mlir._platform_specific_lowerings["cpu"].get(primitive) or mlir._lowerings[primitive]
    rule: Lowering = entry.rule
    return rule


def as_op(name: str, **attributes: Any) -> Lowering:
    def create(*operands: Any, **_: Any) -> Any:
        return create_like(name, *jnp.broadcast_arrays(*operands), **attributes)

    def lower(context: Any, *operands: Any, **params: Any) -> Any:
        if not jnp.issubdtype(context.avals_in[0].dtype, jnp.floating):
            return get_own_lowering(context.primitive)(context, *operands, **params)
        return mlir.lower_fun(create, multiple_results=False)(context, *operands)

    return lower


def lower_threefry(context: Any, *operands: Any) -> Any:
    if math.prod(context.avals_out[0].shape) < LEAST_UNROLLED:
        return get_own_lowering(context.primitive)(context, *operands)
    return mlir._lowerings[context.primitive].rule(context, *operands)


def lower_lu(context: Any, a: Any) -> Any:
    """JAX would make the permutation from the swaps, which are made from it."""
    with jax.enable_x64(True):
        return mlir.lower_fun(lu)(context, a)


LOWERINGS: dict[Any, Lowering] = {
    lax.logistic_p: as_op("tad.sigmoid"),
    lax.igamma_p: as_op("tad.gammainc"),
    lax.igammac_p: as_op("tad.gammaincc"),
    lax.igamma_grad_a_p: as_op("tad.gammainc", derivative=(1, 0)),
    lax.regularized_incomplete_beta_p: as_op("tad.betainc"),
    lax.bessel_i0e_p: as_op("tad.bessel_i0e"),
    lax.cumlogsumexp_p: mlir.lower_fun(partial(scan_along, jnp.logaddexp), multiple_results=False),
    lax.linalg.lu_p: lower_lu,
    primitives.threefry2x32_p: lower_threefry,
    native.native_p: mlir.lower_fun(native.create_op),
    libraries.error_if_p: libraries.lower_error_if,
}
