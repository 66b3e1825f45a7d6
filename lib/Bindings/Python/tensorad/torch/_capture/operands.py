"""Questions about the tensors that an op takes."""

from collections.abc import Callable
from typing import Any

import torch
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.multiprocessing.reductions import StorageWeakRef


def is_traced(x: Any) -> bool:
    return isinstance(x, FunctionalTensor)


def has_tangents(x: Any) -> bool:
    return isinstance(x, torch.Tensor) and (x.dtype.is_floating_point or x.dtype.is_complex)


def get_tensors(operands: Any) -> list[Any]:
    """Those in nested lists, tuples and dictionaries."""
    if isinstance(operands, torch.Tensor):
        return [operands]
    items = operands.values() if isinstance(operands, dict) else operands
    is_nested = isinstance(operands, list | tuple | dict)
    return [x for item in items for x in get_tensors(item)] if is_nested else []


def map_tensors(function: Callable[[Any], Any], operands: Any) -> Any:
    """A container in which nothing changes is returned as it is."""
    if isinstance(operands, torch.Tensor):
        return function(operands)
    if isinstance(operands, dict):
        return {key: map_tensors(function, x) for key, x in operands.items()}
    if not isinstance(operands, list | tuple):
        return operands
    mapped = [map_tensors(function, x) for x in operands]
    if all(a is b for a, b in zip(operands, mapped, strict=True)):
        return operands
    return mapped if isinstance(operands, list) else tuple(mapped)


def get_storage(x: Any) -> Any:
    """A key that `x` shares with its views. A sparse or a batched tensor has none."""
    return StorageWeakRef(x.untyped_storage()) if torch._C._has_storage(x) else None


def may_overlap(x: Any) -> bool:
    """Whether two elements may be one in memory, as after `expand` or `unfold`."""
    extent = 1
    for stride, size in sorted(zip(x.stride(), x.shape, strict=True)):
        if size > 1 and stride < extent:
            return True
        extent += stride * (size - 1)
    return False
