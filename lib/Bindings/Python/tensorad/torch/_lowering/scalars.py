"""Python's operators on symbolic numbers, and checks of them.

An integer is an `index`, a float an `f64`, and a boolean an `i1`.
"""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import torch

from tensorad import _ir as ir

from .registry import lowers

if TYPE_CHECKING:
    from .graph import Call

aten = torch.ops.aten


def get_number_type(element: ir.ElementType) -> ir.ElementType:
    """That of the Python number that an element becomes."""
    return {"bool": ir.i1, "float": ir.f64, "complex": ir.complex128}.get(element.kind, ir.index)


def promote(*operands: Any) -> list[Any]:
    elements = {
        x.element if isinstance(x, ir.Value) else {bool: ir.i1, int: ir.index}.get(type(x), ir.f64)
        for x in operands
    }
    common = next(element for element in (ir.f64, ir.index, ir.i1) if element in elements)
    return [ir.cast(x, common) if isinstance(x, ir.Value) else x for x in operands]


def count(function: Callable[..., Any], *operands: Any) -> Any:
    """In arithmetic, a boolean is an integer."""
    return function(*promote(*operands, 0)[:-1])


def compare(function: Callable[..., Any], *operands: Any) -> Any:
    return function(*promote(*operands))


def to_integer(rounding: str, x: ir.Value) -> ir.Value:
    return ir.cast(ir.math(rounding, x) if x.element.is_float else x, ir.index)


def floor_divide(a: Any, b: Any) -> Any:
    is_float = any(isinstance(x, ir.Value) and x.element.is_float for x in (a, b))
    return ir.math("floor", a / b) if is_float else a // b


def power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, int) and 0 < exponent <= 8:
        return reduce(operator.mul, [base] * exponent)
    base, exponent = promote(base, exponent, 1.0 if exponent == -1 else 0)[:2]
    if any(isinstance(x, ir.Value) and x.element.is_float for x in (base, exponent)):
        return ir.math("powf", base, exponent)
    return ir.cast(ir.math("ipowi", ir.cast(base, ir.i64), ir.cast(exponent, ir.i64)), ir.index)


def apply_to_float(name: str, x: ir.Value) -> ir.Value:
    return ir.math(name, ir.cast(x, ir.f64))


def fold(python: Callable[..., Any], lower: Callable[..., Any], *operands: Any) -> Any:
    return (lower if any(isinstance(x, ir.Value) for x in operands) else python)(*operands)


ARITHMETIC = ["add", "sub", "mul", "mod", "neg", "abs"]
MATH = ["sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan", "log2"]
ON_SCALARS: dict[Any, Callable[..., Any]] = {
    **{getattr(operator, name): partial(count, getattr(operator, name)) for name in ARITHMETIC},
    **{
        getattr(operator, name): partial(compare, partial(ir.compare, name))
        for name in ("eq", "ne", "lt", "le", "gt", "ge")
    },
    **{getattr(torch, f"_sym_{name}"): partial(apply_to_float, name) for name in MATH},
    **{op: partial(compare, op) for op in (operator.and_, operator.or_, operator.xor)},
    **dict.fromkeys((operator.not_, torch.sym_not), lambda x: ~ir.cast(x, ir.i1)),
    **dict.fromkeys((math.trunc, torch.sym_int), partial(to_integer, "trunc")),
    operator.pos: lambda x: x,
    operator.lshift: ir.shift_left,
    operator.rshift: ir.shift_right,
    operator.floordiv: partial(count, floor_divide),
    operator.truediv: lambda a, b: ir.cast(a, ir.f64) / ir.cast(b, ir.f64),
    operator.pow: power,
    math.floor: partial(to_integer, "floor"),
    math.ceil: partial(to_integer, "ceil"),
    round: partial(to_integer, "roundeven"),
    torch.sym_float: lambda x: ir.cast(x, ir.f64),
    torch.sym_max: partial(count, ir.maximum),
    torch.sym_min: partial(count, ir.minimum),
    torch.sym_ite: lambda condition, a, b: ir.where(condition, *promote(a, b)),
}
OPERATORS = {python: partial(fold, python, lower) for python, lower in ON_SCALARS.items()}


@lowers(*OPERATORS)
def apply_operator(call: "Call", *operands: Any) -> Any:
    if any(isinstance(x, ir.Value) and x.is_tensor for x in operands):
        raise NotImplementedError("Python's operators take only numbers in a graph of ATen ops")
    return OPERATORS[call.target](*operands)


@lowers(torch.sym_sum)
def add_all(_: "Call", *terms: Any) -> Any:
    return reduce(
        OPERATORS[operator.add], terms[0] if isinstance(terms[0], list | tuple) else terms
    )


@lowers(operator.getitem)
def get_item(_: "Call", results: Any, position: int) -> Any:
    return results[position]


@lowers(aten.sym_size.int)
def get_size(_: "Call", x: ir.Value, dim: int) -> ir.Size:
    return x.shape[dim]


@lowers(aten.sym_numel.default)
def count_elements(_: "Call", x: ir.Value) -> ir.Size:
    return ir.product(x.shape)


@lowers(aten.sym_stride.int, aten.sym_storage_offset.default)
def get_layout(call: "Call", *_: Any) -> ir.Size:
    """A value has no layout, so this is that of the tensor that was traced."""
    return call.symbols.get_size(call.fake)


@lowers(aten._local_scalar_dense.default, aten.item.default)
def get_number(_: "Call", x: ir.Value) -> ir.Value:
    return ir.cast(ir.extract(x, [0] * x.rank), get_number_type(x.element))


@lowers(aten._assert_scalar.default, aten._assert_async)
def check(_: "Call", condition: Any, message: str = "an assertion failed") -> None:
    ir.check(condition, message)


@lowers(aten.sym_constrain_range.default, aten.sym_constrain_range_for_size.default)
def check_range(_: "Call", size: ir.Size, *, min: int | None, max: int | None) -> None:
    if min is not None:
        ir.check(size >= min, f"a size is less than {min}")
    if max is not None:
        ir.check(size <= max, f"a size is greater than {max}")


@lowers(aten._assert_tensor_metadata.default)
def ignore(*_: Any, **__: Any) -> None:
    """The types of the IR hold what it checks."""
