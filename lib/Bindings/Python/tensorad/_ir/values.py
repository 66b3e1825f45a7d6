"""SSA values, with Python's operators."""

from typing import TypeAlias, Union

from tensorad import _ir as ir

from .types import ElementType, Size, Type

Number: TypeAlias = bool | int | float | complex
Operand: TypeAlias = Union["Value", Number]


class Value:
    """A scalar or a tensor. In text it is its name.

    `==` is identity, and `ir.equal` compares at run time. The builder makes each scalar expression
    once, so sizes that were computed alike are `==`.
    """

    __slots__ = ("element", "factors", "is_tensor", "name", "shape")

    def __init__(self, name: str, element: ElementType, shape: tuple[Size, ...] | None) -> None:
        self.name, self.element = name, element
        self.is_tensor, self.shape = shape is not None, shape or ()
        # The sizes whose product this one is, by which a reshape matches dimensions.
        self.factors: tuple[Size, ...] = ()

    @property
    def type(self) -> Type:
        return Type(self.element, self.shape if self.is_tensor else None)

    @property
    def rank(self) -> int:
        return len(self.shape)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"{self.name} : {self.type}"

    def __bool__(self) -> bool:
        raise TypeError(f"{self!r} is known only at run time")

    def __neg__(self) -> "Value":
        return ir.negate(self)

    def __invert__(self) -> "Value":
        return ir.invert(self)

    def __abs__(self) -> "Value":
        return ir.absolute(self)

    def __add__(self, other: Operand) -> "Value":
        return ir.add(self, other)

    def __radd__(self, other: Operand) -> "Value":
        return ir.add(other, self)

    def __sub__(self, other: Operand) -> "Value":
        return ir.subtract(self, other)

    def __rsub__(self, other: Operand) -> "Value":
        return ir.subtract(other, self)

    def __mul__(self, other: Operand) -> "Value":
        return ir.multiply(self, other)

    def __rmul__(self, other: Operand) -> "Value":
        return ir.multiply(other, self)

    def __truediv__(self, other: Operand) -> "Value":
        return ir.divide(self, other)

    def __rtruediv__(self, other: Operand) -> "Value":
        return ir.divide(other, self)

    def __floordiv__(self, other: Operand) -> "Value":
        return ir.floor_divide(self, other)

    def __rfloordiv__(self, other: Operand) -> "Value":
        return ir.floor_divide(other, self)

    def __mod__(self, other: Operand) -> "Value":
        return ir.remainder(self, other)

    def __rmod__(self, other: Operand) -> "Value":
        return ir.remainder(other, self)

    def __lshift__(self, other: Operand) -> "Value":
        return ir.shift_left(self, other)

    def __rshift__(self, other: Operand) -> "Value":
        return ir.shift_right(self, other)

    def __and__(self, other: Operand) -> "Value":
        return ir.bitwise("and", self, other)

    def __or__(self, other: Operand) -> "Value":
        return ir.bitwise("or", self, other)

    def __xor__(self, other: Operand) -> "Value":
        return ir.bitwise("xor", self, other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __lt__(self, other: Operand) -> "Value":
        return ir.compare("lt", self, other)

    def __le__(self, other: Operand) -> "Value":
        return ir.compare("le", self, other)

    def __gt__(self, other: Operand) -> "Value":
        return ir.compare("gt", self, other)

    def __ge__(self, other: Operand) -> "Value":
        return ir.compare("ge", self, other)
