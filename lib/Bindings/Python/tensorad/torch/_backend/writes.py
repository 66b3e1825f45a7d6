"""Carries out a graph's writes to its inputs, whose new values are results of compiled code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch


@dataclass
class Write:
    position: int
    is_recorded: bool  # By autograd, so that the input gets a new history.
    is_counted: bool  # In its version. Batch normalization's and those through `data` are not.

    def apply(self, x: Any, values: Any) -> None:
        with torch.set_grad_enabled(self.is_recorded):
            (x if self.is_counted else x.data).copy_(values)


def get_extent(x: Any) -> tuple[int, int]:
    """The addresses from its first element to the end of its last."""
    last = sum((size - 1) * stride for size, stride in zip(x.shape, x.stride(), strict=True))
    return x.data_ptr(), x.data_ptr() + (last + 1) * x.element_size()


def writes_shared_memory(writes: Sequence[Write], inputs: Sequence[Any]) -> bool:
    """Whether another input may see a write. Dynamo guards only that two are not one tensor."""
    written = {write.position for write in writes}
    tensors = {i: x for i, x in enumerate(inputs) if isinstance(x, torch.Tensor) and x.numel()}
    if len({x.untyped_storage().data_ptr() for x in tensors.values()}) == len(tensors):
        return False
    end_of_any = end_of_written = 0
    for (start, end), i in sorted((get_extent(x), i) for i, x in tensors.items()):
        if start < (end_of_any if i in written else end_of_written):
            return True
        end_of_any = max(end_of_any, end)
        if i in written:
            end_of_written = max(end_of_written, end)
    return False
