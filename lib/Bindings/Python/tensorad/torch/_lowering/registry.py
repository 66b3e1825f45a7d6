"""The table of lowerings."""

from collections.abc import Callable
from typing import Any, TypeVar

from torch._ops import OpOverloadPacket

Lowering = TypeVar("Lowering", bound=Callable[..., Any])
LOWERINGS: dict[Any, Callable[..., Any]] = {}


def get_overloads(target: Any) -> list[Any]:
    if not isinstance(target, OpOverloadPacket):
        return [target]
    overloads = (getattr(target, name) for name in target.overloads())
    return [op for op in overloads if not op._schema.is_mutable]


def lowers(*targets: Any) -> Callable[[Lowering], Lowering]:
    """Registers a lowering. An op with no overload named stands for all that write to nothing.

    The lowering gets a `Call`, and then the op's arguments with their defaults filled in. A tensor
    or a symbolic number is an `ir.Value`, and a subgraph a `GraphModule`. It does not get the
    keywords that only describe the result, such as `dtype` and `memory_format`.

    It returns a value, or a sequence with None for any that is not used. Each is then cast to the
    dtype that PyTorch gives it. For a case that it cannot take, it raises `NotImplementedError`
    with the reason.
    """

    def register(lowering: Lowering) -> Lowering:
        for target in targets:
            for op in get_overloads(target):
                assert op not in LOWERINGS, f"{op} has two lowerings"
                LOWERINGS[op] = lowering
        return lowering

    return register


def is_lowered(target: Any) -> bool:
    return target in LOWERINGS
