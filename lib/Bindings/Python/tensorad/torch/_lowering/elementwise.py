"""Elementwise ops, with PyTorch's broadcasting, promotion and slopes at kinks."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from tensorad import _ir as ir

from .dtypes import get_element
from .graph import Call
from .own_ops import overwrite
from .registry import lowers

aten = torch.ops.aten
Formula = Callable[..., ir.Value]


def compute(formula: Formula, element: ir.ElementType, *operands: Any) -> ir.Value:
    """Gives the formula scalars of that type, or of `f32` for a narrower float. None stays None."""

    def convert(x: Any) -> Any:
        # As in PyTorch, a number is not rounded to 16 bits first.
        if isinstance(x, ir.Value) and x.rank:
            x = ir.cast(x, element)
        return None if x is None else ir.cast(x, element.widened)

    return ir.elementwise(formula, *map(convert, operands))


def pointwise(*ops: Any) -> Callable[[Formula], Formula]:
    """Registers a formula on scalars, for ops that compute in their result's type."""

    def register(formula: Formula) -> Formula:
        lowers(*ops)(lambda call, *operands: compute(formula, call.element, *operands))
        return formula

    return register


def get_common_type(call: Call) -> ir.ElementType:
    """That to which PyTorch promotes the first two arguments."""
    samples = {torch.SymInt: 1, torch.SymFloat: 1.0, torch.SymBool: True}
    fakes = (call.get_fake_argument(position) for position in (0, 1))
    return get_element(torch.result_type(*(samples.get(type(x), x) for x in fakes)))


def scale(x: ir.Value, factor: Any) -> ir.Value:
    return x if factor == 1 else x * ir.cast(factor, x.element)


# Arithmetic.


@lowers(aten.add.Tensor, aten.add.Scalar)
def add(call: Call, x: Any, y: Any, alpha: Any = 1) -> ir.Value:
    return compute(lambda a, b: a + scale(b, alpha), call.element, x, y)


@lowers(aten.sub.Tensor, aten.sub.Scalar)
def subtract(call: Call, x: Any, y: Any, alpha: Any = 1) -> ir.Value:
    return compute(lambda a, b: a - scale(b, alpha), call.element, x, y)


def floor_divide(a: ir.Value, b: ir.Value) -> ir.Value:
    """The floor of a rounded quotient may be too high, so floats subtract the remainder first."""
    if a.element.is_integer:
        return a // b
    rest = ir.truncating_remainder(a, b)
    quotient = (a - rest) / b
    quotient = ir.where(ir.not_equal(rest, 0) & ((rest < 0) ^ (b < 0)), quotient - 1, quotient)
    return ir.math("round", ir.where(ir.equal(b, 0), a / b, quotient))


def truncating_divide(a: ir.Value, b: ir.Value) -> ir.Value:
    return ir.truncating_divide(a, b) if a.element.is_integer else ir.math("trunc", a / b)


@lowers(aten.div.Tensor, aten.div.Scalar, aten.div.Tensor_mode, aten.div.Scalar_mode)
def divide(call: Call, x: Any, y: Any, *, rounding_mode: str | None = None) -> ir.Value:
    formulas: dict[str | None, Formula] = {"floor": floor_divide, "trunc": truncating_divide}
    return compute(formulas.get(rounding_mode, ir.divide), call.element, x, y)


pointwise(aten.mul.Tensor, aten.mul.Scalar)(ir.multiply)
pointwise(aten.floor_divide)(floor_divide)
pointwise(aten.fmod)(ir.truncating_remainder)
pointwise(aten.remainder)(ir.remainder)
pointwise(aten.neg, aten._neg_view)(ir.negate)
pointwise(aten.reciprocal)(lambda x: 1 / x)

POWERS: dict[float, Formula] = {
    0: lambda x: ir.constant(1, x.element),
    1: lambda x: x,
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    0.5: partial(ir.math, "sqrt"),
    -0.5: partial(ir.math, "rsqrt"),
    -1: lambda x: 1 / x,
    -2: lambda x: 1 / (x * x),
}


@pointwise(aten.pow.Tensor_Tensor, aten.pow.Scalar)
def power(base: ir.Value, exponent: ir.Value) -> ir.Value:
    if not base.element.is_integer:
        return ir.math("pow" if base.element.is_complex else "powf", base, exponent)
    base, exponent = ir.cast(base, ir.i64), ir.cast(exponent, ir.i64)
    # The op would divide by a base of 0.
    return ir.math("ipowi", base, ir.where(ir.equal(base, 0), abs(exponent), exponent))


@lowers(aten.pow.Tensor_Scalar)
def power_of_number(call: Call, x: ir.Value, exponent: Any) -> ir.Value:
    if exponent in POWERS:
        return compute(POWERS[exponent], call.element, x)
    return compute(power, call.element, x, exponent)


@pointwise(aten.gcd)
def greatest_common_divisor(a: ir.Value, b: ir.Value) -> ir.Value:
    pair = [abs(a), abs(b)]
    return ir.while_loop(
        pair, lambda _, b: ir.not_equal(b, 0), lambda a, b: [b, ir.truncating_remainder(a, b)]
    )[0]


@pointwise(aten.lcm)
def least_common_multiple(a: ir.Value, b: ir.Value) -> ir.Value:
    divisor = greatest_common_divisor(a, b)
    return ir.truncating_divide(abs(a), ir.where(ir.equal(divisor, 0), 1, divisor)) * abs(b)


# Transcendental functions.


def times_i(z: ir.Value) -> ir.Value:
    return ir.make_complex(-ir.imag(z), ir.real(z))


def over_i(z: ir.Value) -> ir.Value:
    return ir.make_complex(ir.imag(z), -ir.real(z))


def is_negative(x: ir.Value) -> ir.Value:
    """Also for -0."""
    return ir.math("copysign", 1, x) < 0 if x.element.is_float else x < 0


def complex_asinh(z: ir.Value) -> ir.Value:
    """It is odd, and the sum does not cancel in the right half-plane."""
    is_left = is_negative(ir.real(z))
    z = ir.where(is_left, -z, z)
    re, im = ir.real(z), ir.imag(z)
    root = ir.math("sqrt", ir.make_complex(1 + im, -re)) * ir.math(
        "sqrt", ir.make_complex(1 - im, re)
    )
    value = ir.math("log1p", z + z * (z / (root + 1)))
    return ir.where(is_left, -value, value)


def complex_acosh(z: ir.Value) -> ir.Value:
    re, im = ir.real(z), ir.imag(z)
    above, below = (ir.math("sqrt", ir.make_complex(re + step, im)) for step in (1, -1))
    return ir.math("log", z + above * below)


def complex_atanh(z: ir.Value) -> ir.Value:
    return (ir.math("log1p", z) - ir.math("log1p", -z)) * 0.5


# Those that the dialect `complex` lacks.
OF_COMPLEX: dict[str, Formula] = {
    "acos": lambda z: math.pi / 2 - over_i(complex_asinh(times_i(z))),
    "acosh": complex_acosh,
    "asin": lambda z: over_i(complex_asinh(times_i(z))),
    "asinh": complex_asinh,
    "atan": lambda z: over_i(complex_atanh(times_i(z))),
    "atanh": complex_atanh,
    "cosh": lambda z: ir.math("cos", times_i(z)),
    "exp2": lambda z: ir.math("exp", z * math.log(2)),
    "log10": lambda z: ir.math("log", z) * (1 / math.log(10)),
    "log2": lambda z: ir.math("log", z) * (1 / math.log(2)),
    "sinh": lambda z: over_i(ir.math("sin", times_i(z))),
}


def apply_function(name: str, x: ir.Value) -> ir.Value:
    return OF_COMPLEX[name](x) if x.element.is_complex and name in OF_COMPLEX else ir.math(name, x)


for name in (
    *OF_COMPLEX,
    *["cos", "erf", "erfc", "exp", "expm1", "log", "log1p", "rsqrt", "sin", "sqrt", "tan", "tanh"],
):
    pointwise(getattr(aten, name).default)(partial(apply_function, name))
pointwise(aten.atan2.default)(partial(ir.math, "atan2"))


@pointwise(aten.sigmoid.default)
def sigmoid(x: ir.Value) -> ir.Value:
    return 1 / (1 + ir.math("exp", -x)) if x.element.is_complex else ir.apply("tad.sigmoid", x)


# Signs, rounding and the parts of a float.


def round_with(name: str, x: ir.Value) -> ir.Value:
    return x if x.element.is_integer else ir.math(name, x)


for name in ("ceil", "floor", "trunc"):
    pointwise(getattr(aten, name).default)(partial(round_with, name))
pointwise(aten.round.default)(partial(round_with, "roundeven"))
pointwise(aten.copysign)(partial(ir.math, "copysign"))


@lowers(aten.round.decimals)
def round_to_decimals(call: Call, x: ir.Value, *, decimals: int) -> ir.Value:
    unit = 10.0 ** abs(decimals)
    if decimals < 0:
        return compute(lambda a: ir.math("roundeven", a / unit) * unit, call.element, x)
    return compute(lambda a: ir.math("roundeven", a * unit) / unit, call.element, x)


@pointwise(aten.sign, aten.sgn)
def sign(x: ir.Value) -> ir.Value:
    if x.element.is_complex:
        return ir.math("sign", x)
    return ir.cast(x > 0, x.element) - ir.cast(x < 0, x.element)


@lowers(aten.abs.default)
def absolute(_: Call, x: ir.Value) -> ir.Value:
    return abs(x)


@lowers(aten.signbit.default)
def signbit(_: Call, x: ir.Value) -> ir.Value:
    return compute(is_negative, x.element, x)


@pointwise(aten.ldexp.Tensor)
def load_exponent(x: ir.Value, exponent: ir.Value) -> ir.Value:
    """In two steps, since the power alone may be out of range."""
    if x.element.is_complex:
        return x * apply_function("exp2", exponent)
    half = ir.math("trunc", exponent * 0.5)
    half = ir.where(abs(half) < math.inf, half, 0)
    return x * ir.math("exp2", half) * ir.math("exp2", exponent - half)


@lowers(aten.frexp.Tensor)
def split_exponent(_: Call, x: ir.Value) -> tuple[ir.Value, ir.Value]:
    def get_exponent(a: ir.Value) -> ir.Value:
        # The factor makes every subnormal number normal.
        is_tiny = abs(a) < 2.0**-900
        bits = ir.bitcast(abs(ir.where(is_tiny, a * 2.0**100, a)), ir.i64)
        exponent = (bits >> 52) - 1022 - ir.cast(is_tiny, ir.i64) * 100
        return ir.where((abs(a) > 0) & (abs(a) < math.inf), exponent, 0)

    wide = ir.cast(x, ir.f64)
    exponents = ir.elementwise(get_exponent, ir.detach(wide))
    return compute(load_exponent, ir.f64, wide, -exponents), exponents


@lowers(aten.nextafter.default)
def next_after(call: Call, x: ir.Value, y: ir.Value) -> ir.Value:
    integer = {16: ir.i16, 32: ir.i32, 64: ir.i64}[call.element.bits]

    def step(a: ir.Value, b: ir.Value) -> ir.Value:
        is_negative_result = ir.where(ir.equal(a, 0), b < 0, a < 0)
        grows = ir.equal(a, 0) | ((a < b) ^ (a < 0))
        size = ir.bitcast(
            ir.bitcast(abs(a), integer) + (ir.cast(grows, integer) * 2 - 1), a.element
        )
        return ir.where(
            (a < b) | (a > b),
            ir.where(is_negative_result, -size, size),
            ir.where(ir.is_nan(a), a, b),
        )

    x, y = ir.cast(x, call.element), ir.detach(ir.cast(y, call.element))
    return overwrite(
        ir.where(ir.equal(x, y), 0, x), ir.detach(ir.elementwise(step, ir.detach(x), y))
    )


# Choices. A NaN passes each.

pointwise(aten.maximum)(ir.maximum)
pointwise(aten.minimum)(ir.minimum)
pointwise(aten.relu)(lambda x: ir.where(x <= 0, 0, x))


@pointwise(aten.fmax)
def larger_number(a: ir.Value, b: ir.Value) -> ir.Value:
    return ir.apply("arith.maxnumf", a, b) if a.element.is_float else ir.maximum(a, b)


@pointwise(aten.fmin)
def smaller_number(a: ir.Value, b: ir.Value) -> ir.Value:
    return ir.apply("arith.minnumf", a, b) if a.element.is_float else ir.minimum(a, b)


@pointwise(aten.clamp.default, aten.clamp_min.default, aten.hardtanh.default)
def clamp(x: ir.Value, low: ir.Value | None, high: ir.Value | None = None) -> ir.Value:
    """At a bound that is a number, the slope is 0."""
    if low is not None:
        x = ir.where((x <= low) | ir.is_nan(low), low, x)
    return x if high is None else ir.where((x >= high) | ir.is_nan(high), high, x)


@pointwise(aten.clamp.Tensor, aten.clamp_min.Tensor)
def clamp_to_tensors(x: ir.Value, low: ir.Value | None, high: ir.Value | None = None) -> ir.Value:
    """A bound that is a tensor shares the slope."""
    x = x if low is None else ir.maximum(x, low)
    return x if high is None else ir.minimum(x, high)


pointwise(aten.clamp_max.default)(lambda x, high: clamp(x, None, high))
pointwise(aten.clamp_max.Tensor)(ir.minimum)


@pointwise(aten.leaky_relu.default)
def leaky_relu(x: ir.Value, slope: ir.Value) -> ir.Value:
    return ir.where(x > 0, x, x * slope)


@lowers(aten.where.self)
def where(call: Call, condition: ir.Value, x: Any, y: Any) -> ir.Value:
    return ir.where(ir.cast(condition, ir.i1), ir.cast(x, call.element), ir.cast(y, call.element))


@lowers(aten.masked_fill.Scalar, aten.masked_fill.Tensor)
def masked_fill(call: Call, x: ir.Value, mask: ir.Value, value: Any) -> ir.Value:
    return where(call, mask, value, x)


# Comparisons, logic and bits.


def compare(predicate: str, call: Call, x: Any, y: Any) -> ir.Value:
    element = get_common_type(call)
    return ir.compare(predicate, ir.cast(x, element), ir.cast(y, element))


for name in ("eq", "ne", "lt", "le", "gt", "ge"):
    lowers(getattr(aten, name).Tensor, getattr(aten, name).Scalar)(partial(compare, name))
lowers(aten.isnan.default)(lambda _, x: ir.is_nan(x))


@lowers(aten.isinf.default)
def is_infinite(_: Call, x: ir.Value) -> ir.Value:
    def test(a: ir.Value) -> ir.Value:
        if a.element.is_complex:
            return test(ir.real(a)) | test(ir.imag(a))
        return ir.equal(abs(a), math.inf) if a.element.is_float else ir.constant(False, ir.i1)

    return ir.elementwise(test, x)


for name in ("and", "or", "xor"):
    ops = getattr(aten, f"logical_{name}"), getattr(aten, f"bitwise_{name}")
    pointwise(*ops)(partial(ir.bitwise, name))
pointwise(aten.logical_not, aten.bitwise_not)(ir.invert)


def get_shift(amount: ir.Value) -> tuple[ir.Value, ir.Value]:
    """Whether it is within the width, and the amount or else the most that is."""
    most = amount.element.bits - 1
    fits = (amount >= 0) & (amount <= most)
    return fits, ir.where(fits, amount, most)


@pointwise(aten.bitwise_left_shift, aten.__lshift__)
def shift_left(x: ir.Value, amount: ir.Value) -> ir.Value:
    fits, amount = get_shift(amount)
    return ir.where(fits, x << amount, 0)


@pointwise(aten.bitwise_right_shift, aten.__rshift__)
def shift_right(x: ir.Value, amount: ir.Value) -> ir.Value:
    fits, amount = get_shift(amount)
    return x >> amount if x.element.kind == "signed" else ir.where(fits, x >> amount, 0)
