"""Functions that `math` and `tad` have with rules of their own, and `chlo` would approximate."""

from typing import Any

import jax.numpy as jnp
from jax.interpreters import mlir
from jaxlib.mlir import ir

from ..operations import create_like
from .expansion import Expansion, lowers, rename
from .functions import refuse
from .matching import match_splat

INVERSES = ["asin", "acos", "atan", "asinh", "acosh", "atanh"]
OPS = {
    **{f"chlo.{name}": f"math.{name}" for name in [*INVERSES, "sinh", "cosh", "erf", "erfc"]},
    **{f"chlo.{name}": f"tad.{name}" for name in ["lgamma", "digamma", "zeta", "bessel_i1e"]},
    "chlo.erf_inv": "tad.erfinv",
    "stablehlo.logistic": "tad.sigmoid",
}


@lowers(*OPS)
def lower_function(op: Any) -> None:
    if isinstance(op.result.type.element_type, ir.FloatType):
        rename(op, OPS[op.name])
    elif op.name.removeprefix("chlo.") in INVERSES:
        # Its expansion has kinks on both axes.
        with ir.InsertionPoint(op), op.location:
            reason = f"a complex {op.name[5:]} has a rule only in a JAX function"
            op.operands[0] = refuse(op, op.operands[0], reason)


def polygamma(n: Any, x: Any) -> Any:
    """(-1)ⁿ⁺¹ n! ζ(n + 1, x), or the digamma function."""
    dtype = x.dtype
    n, x = n.astype(float), x.astype(float)
    s = jnp.maximum(n, 1) + 1
    size = create_like("tad.gamma", s) * create_like("tad.zeta", s, x)
    value = jnp.where(n == 0, create_like("tad.digamma", x), jnp.where(n % 2 == 1, size, -size))
    return jnp.where((n < 0) | (n % 1 != 0), jnp.nan, value).astype(dtype)


@lowers("chlo.polygamma")
def lower_polygamma(op: Any) -> Expansion | None:
    n = match_splat(op.operands[0])
    if n is not None and n >= 0 and n % 1 == 0:
        rename(op, "tad.polygamma", [op.operands[1]], n=mlir.i64_attr(int(n)))
        return None
    with ir.InsertionPoint(op), op.location:
        op.operands[0] = refuse(op, op.operands[0], "polygamma has no rule for its order")
    return Expansion(polygamma)
