"""Memory that the user's tensors share from before `forward`. An export holds each apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from tensorad.export.program import ExportError

from .aliases import get_storage, may_overlap
from .own_ops import detach


def share_memory(x: Any, y: Any) -> bool:
    if get_storage(x) is None or get_storage(y) is None:
        return False
    tensors = (t.view(torch.int16) if t.dtype == torch.bfloat16 else t for t in (x.data, y.data))
    return np.shares_memory(*(t.numpy(force=True) for t in tensors))


def refuse_shared_write(written: int, tensors: Sequence[Any], names: Sequence[str]) -> None:
    x = tensors[written]
    for i, other in enumerate(tensors):
        if may_overlap(x) if i == written else share_memory(x, other):
            sharing = "among its elements" if i == written else f"with {names[i]}"
            raise ExportError(
                f"the model writes to {names[written]}, which shares memory {sharing}; "
                "take the view inside forward, or hold a clone"
            )


def is_view_of(x: Any, arguments: Sequence[Any]) -> bool:
    """Whether it is a view that `take_view` can make again."""
    base = x._base
    is_argument = any(base is argument for argument in arguments)
    return is_argument and bool(base.is_contiguous() and base.dtype == x.dtype)


def take_view(x: Any, traced_base: Any) -> Any:
    """A copy of the elements of `traced_base` that `x` shows of its own base."""
    positions = torch.full((), x.storage_offset() - x._base.storage_offset())
    for size, stride in zip(x.shape, x.stride(), strict=True):
        positions = positions.unsqueeze(-1) + torch.arange(size) * stride
    view = traced_base.flatten().index_select(0, positions.flatten()).reshape(x.shape)
    # It may have been taken under `no_grad`.
    return detach(view) if x._base.requires_grad and x.grad_fn is None else view
