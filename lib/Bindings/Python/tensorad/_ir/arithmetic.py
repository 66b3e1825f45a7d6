"""Elementwise arithmetic, which picks each op by the type of its operands."""

from collections.abc import Callable
from typing import Any, overload

from tensorad import _ir as ir

from .builder import constant, join, op
from .types import ElementType, Size, f32, i1, i32, i64, index
from .values import Operand, Value


def is_tensor(x: object) -> bool:
    return isinstance(x, Value) and x.is_tensor


def get_element(*operands: Operand) -> ElementType:
    elements = {x.element for x in operands if isinstance(x, Value)}
    assert len(elements) == 1, f"operands need one element type: {operands}"
    return elements.pop()


def lift(function: Callable[..., Value], *operands: Operand) -> Value:
    """Applies a function of scalars of one type to tensors and numbers too."""
    element = get_element(*operands)
    values = [x if isinstance(x, Value) else constant(x, element) for x in operands]
    return ir.elementwise(function, *values) if any(map(is_tensor, values)) else function(*values)


def apply(name: str, *operands: Operand, result: ElementType | None = None) -> Value:
    """An elementwise op of any dialect that is written `name %a, %b : type`."""
    element = get_element(*operands)
    return lift(lambda *x: op(f"{name} {join(x)} : {element}", result or element), *operands)


def math(name: str, *operands: Operand) -> Value:
    """An op of the dialect `math`, or of `complex` for complex numbers."""
    return apply(f"{'complex' if get_element(*operands).is_complex else 'math'}.{name}", *operands)


def choose(*operands: Operand, **names: str) -> Value:
    """Applies the op that is named for the operands' kind, or else for any `integer`."""
    element = get_element(*operands)
    name = names.get(element.kind) or (names.get("integer") if element.is_integer else None)
    if not name:
        raise NotImplementedError(f"it is not defined for {element}")
    return apply(name, *operands)


def is_identity(number: Operand, identity: int, other: Operand) -> bool:
    """Keeps expressions of sizes short. For floats, x + 0 is not always x."""
    return number == identity and isinstance(other, Value) and other.element.is_integer


def add(a: Operand, b: Operand) -> Value:
    for x, y in (a, b), (b, a):
        if isinstance(x, Value) and is_identity(y, 0, x):
            return x
    return choose(
        a, b, float="arith.addf", complex="complex.add", bool="arith.ori", integer="arith.addi"
    )


def subtract(a: Operand, b: Operand) -> Value:
    if isinstance(a, Value) and is_identity(b, 0, a):
        return a
    return choose(a, b, float="arith.subf", complex="complex.sub", integer="arith.subi")


def get_factors(size: Any) -> tuple[Size, ...]:
    return size.factors if isinstance(size, Value) and size.factors else (size,)


def multiply(a: Operand, b: Operand) -> Value:
    for x, y in (a, b), (b, a):
        if isinstance(x, Value) and is_identity(y, 1, x):
            return x
    result = choose(
        a, b, float="arith.mulf", complex="complex.mul", bool="arith.andi", integer="arith.muli"
    )
    if result.element == index and not result.is_tensor:
        result.factors = get_factors(a) + get_factors(b)
    return result


def divide(a: Operand, b: Operand) -> Value:
    return choose(a, b, float="arith.divf", complex="complex.div")


def truncating_divide(a: Operand, b: Operand) -> Value:
    return choose(a, b, signed="arith.divsi", integer="arith.divui")


def truncating_remainder(a: Operand, b: Operand) -> Value:
    """Has the sign of `a`, as in C."""
    return choose(a, b, float="arith.remf", signed="arith.remsi", integer="arith.remui")


def floor_divide(a: Operand, b: Operand) -> Value:
    if isinstance(a, Value) and is_identity(b, 1, a):
        return a
    return choose(a, b, signed="arith.floordivsi", integer="arith.divui")


def remainder(a: Operand, b: Operand) -> Value:
    """Has the sign of `b`, as in Python."""

    def compute(a: Value, b: Value) -> Value:
        rest = truncating_remainder(a, b)
        return where(not_equal(rest, 0) & ((rest < 0) ^ (b < 0)), rest + b, rest)

    return lift(compute, a, b)


def negate(x: Value) -> Value:
    return 0 - x if x.element.is_integer else choose(x, float="arith.negf", complex="complex.neg")


def absolute(x: Value) -> Value:
    if x.element.is_complex:
        return apply("complex.abs", x, result=x.element.real)
    if x.element.is_float:
        return math("absf", x)
    return lift(lambda x: maximum(x, -x), x) if x.element.kind == "signed" else x


@overload
def maximum(a: Value, b: Operand) -> Value: ...
@overload
def maximum(a: Size, b: Size) -> Size: ...
def maximum(a: Any, b: Any) -> Any:
    """A NaN wins, and a tie shares the derivative."""
    if not isinstance(a, Value) and not isinstance(b, Value):
        return max(a, b)
    return choose(
        a, b, float="arith.maximumf", signed="arith.maxsi", bool="arith.ori", integer="arith.maxui"
    )


@overload
def minimum(a: Value, b: Operand) -> Value: ...
@overload
def minimum(a: Size, b: Size) -> Size: ...
def minimum(a: Any, b: Any) -> Any:
    if not isinstance(a, Value) and not isinstance(b, Value):
        return min(a, b)
    return choose(
        a, b, float="arith.minimumf", signed="arith.minsi", bool="arith.andi", integer="arith.minui"
    )


def bitwise(name: str, a: Operand, b: Operand) -> Value:
    """`name` is "and", "or" or "xor"."""
    return choose(a, b, integer=f"arith.{name}i")


def invert(x: Value) -> Value:
    return x ^ -1


def shift_left(a: Operand, b: Operand) -> Value:
    """By less than the width, as for `shift_right`."""
    return choose(a, b, integer="arith.shli")


def shift_right(a: Operand, b: Operand) -> Value:
    return choose(a, b, signed="arith.shrsi", integer="arith.shrui")


def compare(predicate: str, a: Operand, b: Operand) -> Value:
    """`predicate` is "eq", "ne", "lt", "le", "gt" or "ge". Only "ne" holds for a NaN."""
    element = get_element(a, b)
    if element.is_complex:
        name = {"eq": "complex.eq", "ne": "complex.neq"}[predicate]
    elif element.is_float:
        name = f"arith.cmpf {'u' if predicate == 'ne' else 'o'}{predicate},"
    else:
        sign = "" if predicate in ("eq", "ne") else "s" if element.kind == "signed" else "u"
        name = f"arith.cmpi {sign}{predicate},"
    return apply(name, a, b, result=i1)


def equal(a: Operand, b: Operand) -> Value:
    return compare("eq", a, b)


def not_equal(a: Operand, b: Operand) -> Value:
    return compare("ne", a, b)


def is_nan(x: Value) -> Value:
    return lift(lambda x: not_equal(x, x), x)


@overload
def where(condition: Value, a: Operand, b: Operand) -> Value: ...
@overload
def where(condition: Value | bool, a: Size, b: Size) -> Size: ...
def where(condition: Any, a: Any, b: Any) -> Any:
    """Between two Python integers, it gives an `index`."""
    if not isinstance(condition, Value):
        return a if condition else b
    element = index if isinstance(a, int) and isinstance(b, int) else get_element(a, b)

    def select(condition: Value, a: Value, b: Value) -> Value:
        return op(f"arith.select {condition}, {a}, {b} : {element}", element)

    operands = condition, cast(a, element), cast(b, element)
    return ir.elementwise(select, *operands) if any(map(is_tensor, operands)) else select(*operands)


def real(x: Value) -> Value:
    return apply("complex.re", x, result=x.element.real) if x.element.is_complex else x


def imag(x: Value) -> Value:
    return apply("complex.im", x, result=x.element.real)


def conj(x: Value) -> Value:
    return apply("complex.conj", x) if x.element.is_complex else x


def make_complex(re: Operand, im: Operand) -> Value:
    element = get_element(re, im).complex
    return lift(lambda a, b: op(f"complex.create {a}, {b} : {element}", element), re, im)


def detach(x: Value) -> Value:
    return x if x.element.is_integer else op(f"tad.detach {x} : {x.type}", x.type)


def convert(name: str, x: Value, element: ElementType) -> Value:
    if x.element.name == element.name:
        return Value(x.name, element, x.shape if x.is_tensor else None)
    return lift(lambda x: op(f"{name} {x} : {x.element} to {element}", element), x)


def bitcast(x: Value, element: ElementType) -> Value:
    """Between real types of one width."""
    return convert("arith.bitcast", x, element)


def cast(x: Operand, element: ElementType) -> Value:
    """As in C. A complex number loses its imaginary part, except as a boolean."""
    if not isinstance(x, Value):
        return constant(x, element)
    source = x.element
    if source == element:
        return x
    if x.is_tensor and source.name != element.name:
        return lift(lambda x: cast(x, element), x)
    if element == i1:
        return not_equal(x, 0)
    if element.is_complex:
        im = cast(imag(x), element.real) if source.is_complex else 0
        return make_complex(cast(real(x), element.real), im)
    if source.is_complex:
        return cast(real(x), element)
    if index in (source, element):
        if i64 in (source, element):
            return convert("arith.index_cast", x, element)
        return cast(cast(x, i64), element)
    is_signed, grows = source.kind == "signed", element.bits > source.bits
    if source.is_float and element.is_float:
        if source.bits == element.bits:
            return cast(cast(x, f32), element)
        return convert("arith.extf" if grows else "arith.truncf", x, element)
    if source.is_float:
        # Out of range, the op gives poison, which would defeat the check of an index.
        wide = i32 if element.highest <= i32.highest else i64
        x = cast(x, source.widened)
        whole = where(abs(x) < -wide.lowest, convert("arith.fptosi", x, wide), wide.lowest)
        return cast(whole, element)
    if element.is_float:
        return convert("arith.sitofp" if is_signed else "arith.uitofp", x, element)
    extension = "arith.extsi" if is_signed else "arith.extui"
    return convert(extension if grows else "arith.trunci", x, element)
