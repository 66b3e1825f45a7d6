"""Complex numbers from their parts, and the reverse."""

import math

import torch

from tensorad import _ir as ir

from ..elementwise import compute
from ..graph import Call
from ..registry import lowers

aten = torch.ops.aten


@lowers(aten.view_as_real.default, aten.view_as_real_copy.default)
def view_as_real(call: Call, z: ir.Value) -> ir.Value:
    return ir.concat([ir.reshape(part, (*z.shape, 1)) for part in (ir.real(z), ir.imag(z))], -1)


@lowers(aten.view_as_complex.default, aten.view_as_complex_copy.default)
def view_as_complex(call: Call, pairs: ir.Value) -> ir.Value:
    return ir.make_complex(*(ir.reshape(ir.narrow(pairs, -1, i, 1), call.shape) for i in (0, 1)))


@lowers(aten.complex.default)
def from_parts(call: Call, re: ir.Value, im: ir.Value) -> ir.Value:
    return compute(ir.make_complex, call.element.real, re, im)


@lowers(aten.polar.default)
def polar(call: Call, radius: ir.Value, angle: ir.Value) -> ir.Value:
    def formula(radius: ir.Value, angle: ir.Value) -> ir.Value:
        return ir.make_complex(radius * ir.math("cos", angle), radius * ir.math("sin", angle))

    return compute(formula, call.element.real, radius, angle)


@lowers(aten.angle.default)
def angle(call: Call, x: ir.Value) -> ir.Value:
    def of_real(x: ir.Value) -> ir.Value:
        return ir.where(ir.is_nan(x), math.nan, ir.cast(x < 0, x.element) * math.pi)

    if x.element.is_complex:
        return ir.apply("complex.angle", x, result=x.element.real)
    return compute(of_real, call.element, x)
