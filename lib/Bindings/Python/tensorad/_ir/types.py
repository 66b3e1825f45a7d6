"""The types of scalars and tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, Literal, TypeAlias, Union

if TYPE_CHECKING:
    from .values import Value

Size: TypeAlias = Union[int, "Value"]
Shape: TypeAlias = Sequence[Size]


@dataclass(frozen=True)
class ElementType:
    """Unsigned integers are signless in the IR. Their kind picks the ops that compute on them."""

    name: str
    kind: Literal["bool", "signed", "unsigned", "float", "complex"]
    bits: int

    def __str__(self) -> str:
        return self.name

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def is_complex(self) -> bool:
        return self.kind == "complex"

    @property
    def is_integer(self) -> bool:
        """Booleans count."""
        return self.kind in ("bool", "signed", "unsigned")

    @property
    def real(self) -> "ElementType":
        return {complex64: f32, complex128: f64}.get(self, self)

    @property
    def complex(self) -> "ElementType":
        return complex128 if self.real == f64 else complex64

    @property
    def widened(self) -> "ElementType":
        """The type to compute in, so that only a result is rounded to 16 bits."""
        return f32 if self in (f16, bf16) else self

    @property
    def external(self) -> "ElementType":
        """The type in a public signature, which tells a caller that integers are unsigned."""
        if self.kind == "unsigned":
            return ElementType(f"ui{self.bits}", "unsigned", self.bits)
        return i64 if self == index else self

    @property
    def lowest(self) -> float:
        if self.is_float:
            return -inf
        return -(1 << self.bits - 1) if self.kind == "signed" else 0

    @property
    def highest(self) -> float:
        return inf if self.is_float else self.lowest + (1 << self.bits) - 1


i1 = ElementType("i1", "bool", 1)
i8, i16, i32, i64 = (ElementType(f"i{bits}", "signed", bits) for bits in (8, 16, 32, 64))
u8, u16, u32, u64 = (ElementType(f"i{bits}", "unsigned", bits) for bits in (8, 16, 32, 64))
index = ElementType("index", "signed", 64)
f16, f32, f64 = (ElementType(f"f{bits}", "float", bits) for bits in (16, 32, 64))
bf16 = ElementType("bf16", "float", 16)
complex64 = ElementType("complex<f32>", "complex", 64)
complex128 = ElementType("complex<f64>", "complex", 128)


@dataclass(frozen=True)
class Type:
    """A scalar if it has no shape. A size of None is known only once there is a value to ask."""

    element: ElementType
    shape: Sequence[Size | None] | None = None

    def __str__(self) -> str:
        if self.shape is None:
            return self.element.name
        sizes = "".join(f"{size}x" if isinstance(size, int) else "?x" for size in self.shape)
        return f"tensor<{sizes}{self.element}>"

    def forget_sizes(self) -> "Type":
        """The same type in the IR, for a value whose dynamic sizes may be others."""
        if self.shape is None:
            return self
        return Type(self.element, tuple(n if isinstance(n, int) else None for n in self.shape))
