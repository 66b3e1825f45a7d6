"""Ops on runs of consecutive elements, as scatters."""

import math
from typing import Any

import torch

from .registry import along, aten, decomposes, overwrite

# Modes of `embedding_bag`.
SUM, MEAN, MAX = range(3)
# For each mode of `segment_reduce`, that of `scatter_reduce` and its neutral element.
REDUCTIONS = {
    "sum": ("sum", 0),
    "mean": ("sum", 0),
    "prod": ("prod", 1),
    "max": ("amax", -math.inf),
    "min": ("amin", math.inf),
}


def count_passed(bounds: Any, size: int) -> Any:
    """For each position below `size`, how many of the last dimension's bounds are not above it."""
    marks = bounds.new_zeros([*bounds.shape[:-1], size + 1], dtype=torch.int64)
    return marks.scatter_add(-1, bounds.long(), marks.new_ones(bounds.shape)).cumsum(-1)[..., :-1]


@decomposes(aten.segment_reduce.default)
def segment_reduce(
    x: Any,
    reduce: str,
    *,
    lengths: Any = None,
    indices: Any = None,
    offsets: Any = None,
    axis: int = 0,
    unsafe: bool = False,
    initial: Any = None,
) -> Any:
    axis %= x.dim()
    if offsets is None:
        offsets = torch.nn.functional.pad(lengths.cumsum(-1), (1, 0))
    trailing = (..., *[None] * (x.dim() - axis - 1))
    # What is before the first segment or after the last goes to one more at each end.
    slots = count_passed(offsets, x.size(axis))[trailing].expand(x.shape)
    mode, neutral = REDUCTIONS[{"amax": "max", "amin": "min"}.get(reduce, reduce)]
    shape = [*x.shape[:axis], offsets.size(-1) + 1, *x.shape[axis + 1 :]]
    start = x.new_full(shape, neutral if initial is None else initial)
    result = start.scatter_reduce(axis, slots, x, mode).narrow(axis, 1, offsets.size(-1) - 1)
    if reduce != "mean":
        return result
    counts = offsets.diff()[trailing]
    return result / (counts if initial is None else counts.clamp(min=1))


@decomposes(aten._embedding_bag.default, aten._embedding_bag_forward_only.default)
def embedding_bag(
    table: Any,
    ids: Any,
    offsets: Any,
    scale_grad_by_freq: bool = False,
    mode: int = SUM,
    sparse: bool = False,
    weights: Any = None,
    include_last_offset: bool = False,
    padding_idx: int = -1,
) -> tuple[Any, ...]:
    """The other results are only for PyTorch's own backward pass."""
    count, ids = offsets.size(0) - int(include_last_offset), ids.long()
    # Padding, and what is after the last offset, goes to one more bag.
    bags = torch.where(ids == padding_idx, count, count_passed(offsets, ids.size(0)) - 1)
    rows = table.index_select(0, ids)
    if scale_grad_by_freq:
        uses = ids.new_zeros(table.size(0)).scatter_add(0, ids, torch.ones_like(ids))
        rows = overwrite(rows / uses.gather(0, ids).unsqueeze(1), rows)
    if weights is not None:
        rows = rows * weights.unsqueeze(1)
    sizes = ids.new_zeros(count + 1).scatter_add(0, bags, torch.ones_like(bags))[:count]
    zeros = table.new_zeros(count + 1, table.size(1))
    if mode == MAX:
        result = index_reduce(zeros, 0, bags, rows, "amax", include_self=False)[:count]
    else:
        result = zeros.index_add(0, bags, rows)[:count]
    if mode == MEAN:
        result = result / sizes.clamp(min=1).unsqueeze(1)
    return result, bags, sizes, torch.zeros_like(sizes)


@decomposes(aten.index_reduce.default)
def index_reduce(
    x: Any, dim: int, index: Any, source: Any, reduce: str, *, include_self: bool = True
) -> Any:
    vector, source = torch.atleast_1d(x, source)
    positions = along(index.long(), dim, source.dim()).expand(source.shape)
    result = vector.scatter_reduce(dim, positions, source, reduce, include_self=include_self)
    return result.reshape(x.shape)
