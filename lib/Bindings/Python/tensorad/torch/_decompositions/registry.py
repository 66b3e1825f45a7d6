"""The table of our own decompositions, and what they share."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch._decomp.decompositions import pw_cast_for_int_to_real

aten = torch.ops.aten
Function = TypeVar("Function", bound=Callable[..., Any])
DECOMPOSITIONS: dict[Any, Callable[..., Any]] = {}


def decomposes(*ops: Any, in_floats: bool = False) -> Callable[[Function], Function]:
    """With `in_floats`, the function gets its tensors in one float type, of at least 32 bits."""

    def register(function: Function) -> Function:
        for op in ops:
            assert op not in DECOMPOSITIONS, f"{op} has two decompositions"
            DECOMPOSITIONS[op] = pw_cast_for_int_to_real(function) if in_floats else function
        return function

    return register


def detach(x: Any) -> Any:
    """A decomposition runs below autograd, where `x.detach()` would do nothing."""
    return torch.ops.tensorad.detach(x) if x.is_floating_point() or x.is_complex() else x


def overwrite(old: Any, new: Any) -> Any:
    """The values of `new` with the derivative of `old`."""
    return torch.ops.tensorad.overwrite(old, detach(new))


def along(vector: Any, dim: int, rank: int) -> Any:
    """The vector, shaped to run along that dimension of a tensor of that rank."""
    return vector.reshape([vector.numel() if d == dim % rank else 1 for d in range(rank)])
