"""Special functions."""

import math
from collections.abc import Callable
from functools import partial, reduce

import torch

from tensorad import _ir as ir

from ..elementwise import compute, pointwise
from ..graph import Call
from ..registry import lowers

aten = torch.ops.aten

OPS = {
    aten.digamma: "digamma",
    aten.erfinv: "erfinv",
    aten.i0: "bessel_i0",
    aten.igamma: "gammainc",
    aten.igammac: "gammaincc",
    aten.lgamma: "lgamma",
    aten.special_bessel_j0: "bessel_j0",
    aten.special_bessel_j1: "bessel_j1",
    aten.special_bessel_y0: "bessel_y0",
    aten.special_bessel_y1: "bessel_y1",
    aten.special_erfcx: "erfcx",
    aten.special_i0e: "bessel_i0e",
    aten.special_i1: "bessel_i1",
    aten.special_i1e: "bessel_i1e",
    aten.special_log_ndtr: "log_ndtr",
    aten.special_modified_bessel_i0: "bessel_i0",
    aten.special_modified_bessel_i1: "bessel_i1",
    aten.special_modified_bessel_k0: "bessel_k0",
    aten.special_modified_bessel_k1: "bessel_k1",
    aten.special_ndtri: "ndtri",
    aten.special_zeta: "zeta",
}


for target, name in OPS.items():
    pointwise(target)(partial(ir.apply, f"tad.{name}"))


@lowers(aten.polygamma)
def polygamma(call: Call, n: int, x: ir.Value) -> ir.Value:
    name = f"tad.polygamma {n}," if n else "tad.digamma"
    return compute(partial(ir.apply, name), call.element, x)


@lowers(aten.mvlgamma)
def mvlgamma(call: Call, x: ir.Value, p: int) -> ir.Value:
    def formula(x: ir.Value) -> ir.Value:
        terms = (ir.apply("tad.lgamma", x - j / 2) for j in range(p))
        return reduce(ir.add, terms) + p * (p - 1) / 4 * math.log(math.pi)

    return compute(formula, call.element, x)


# PyTorch gives the results of the functions below no gradient.


@lowers(aten.special_scaled_modified_bessel_k0)
def scaled_bessel_k0(call: Call, x: ir.Value) -> ir.Value:
    return ir.detach(compute(partial(ir.apply, "tad.bessel_k0e"), call.element, x))


@lowers(aten.special_scaled_modified_bessel_k1)
def scaled_bessel_k1(call: Call, x: ir.Value) -> ir.Value:
    return ir.detach(compute(partial(ir.apply, "tad.bessel_k1e"), call.element, x))


@lowers(aten.special_spherical_bessel_j0)
def spherical_bessel_j0(call: Call, x: ir.Value) -> ir.Value:
    def formula(x: ir.Value) -> ir.Value:
        quotient = ir.where(ir.equal(abs(x), math.inf), 0, ir.math("sin", x) / x)
        return ir.where(ir.equal(x, 0), 1, quotient)

    return ir.detach(compute(formula, call.element, x))


# The polynomial of degree k + 1, from x, k, and those of degrees k and k − 1.
Recurrence = Callable[[ir.Value, ir.Value, ir.Value, ir.Value], ir.Value]


def evaluate_polynomial(
    recurrence: Recurrence, call: Call, x: ir.Operand, degrees: ir.Operand
) -> ir.Value:
    """That of degree 0 is 1, and that of a negative degree is 0."""
    element = call.element.widened
    x = ir.detach(ir.broadcast(ir.cast(x, element), call.shape))
    degrees = ir.broadcast(ir.cast(degrees, ir.index), call.shape)

    def step(k: ir.Value, current: ir.Value, previous: ir.Value) -> list[ir.Value]:
        following = ir.elementwise(recurrence, x, ir.cast(k, element), current, previous)
        return [ir.where(k < degrees, following, current), current]

    count = ir.extract(ir.reduce(ir.maximum, 0, degrees, range(degrees.rank)))
    initial = ir.cast(degrees >= 0, element), ir.full(call.shape, 0, element)
    return ir.for_loop(count, initial, step)[0]


def chebyshev(scale: int, offset: int, is_shifted: bool) -> Recurrence:
    """The kinds differ in their polynomial of degree 1, which is `scale` x + `offset`."""

    def recurrence(x: ir.Value, k: ir.Value, p: ir.Value, q: ir.Value) -> ir.Value:
        x = 2 * x - 1 if is_shifted else x
        return ir.where(ir.equal(k, 0), scale * x + offset, 2 * x * p - q)

    return recurrence


RECURRENCES: dict[str, Recurrence] = {
    "hermite_polynomial_h": lambda x, k, p, q: 2 * (x * p - k * q),
    "hermite_polynomial_he": lambda x, k, p, q: x * p - k * q,
    "laguerre_polynomial_l": lambda x, k, p, q: ((2 * k + 1 - x) * p - k * q) / (k + 1),
    "legendre_polynomial_p": lambda x, k, p, q: ((2 * k + 1) * x * p - k * q) / (k + 1),
}
for kind, first in {"t": (1, 0), "u": (2, 0), "v": (2, -1), "w": (2, 1)}.items():
    RECURRENCES[f"chebyshev_polynomial_{kind}"] = chebyshev(*first, is_shifted=False)
    RECURRENCES[f"shifted_chebyshev_polynomial_{kind}"] = chebyshev(*first, is_shifted=True)
for name, recurrence in RECURRENCES.items():
    lowers(getattr(aten, f"special_{name}"))(partial(evaluate_polynomial, recurrence))
