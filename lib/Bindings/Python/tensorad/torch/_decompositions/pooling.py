"""Pooling over windows that are not evenly spaced."""

from collections.abc import Sequence
from typing import Any

import torch

from .registry import along, aten, decomposes


def get_adaptive_windows(size: int, count: int) -> tuple[Any, Any]:
    """A row of positions for each window, and its end. Those past the end are not in it."""
    windows = torch.arange(count).unsqueeze(1)
    starts, ends = windows * size // count, ((windows + 1) * size + count - 1) // count
    return starts + torch.arange((size + count - 1) // count + 1), ends


@decomposes(aten._adaptive_avg_pool2d.default, aten._adaptive_avg_pool3d.default, in_floats=True)
def adaptive_avg_pool(x: Any, counts: Sequence[int]) -> Any:
    if 0 in counts:
        return x.new_zeros([*x.shape[: -len(counts)], *counts])
    for dim, count in enumerate(counts, x.dim() - len(counts)):
        size = x.size(dim)
        if size % count == 0:
            x = x.unflatten(dim, (count, size // count)).mean(dim + 1)
            continue
        positions, ends = get_adaptive_windows(size, count)
        is_inside = positions < ends
        windows = x.index_select(dim, positions.clamp(max=size - 1).flatten())
        windows = torch.where(along(is_inside, dim, x.dim()), windows, 0)
        sums = windows.unflatten(dim, positions.shape).sum(dim + 1)
        x = sums / along(is_inside.sum(1), dim, x.dim())
    return x


def max_pool_at(x: Any, coordinates: Sequence[Any]) -> tuple[Any, Any]:
    """The first maximum of each window, and its position in the flattened image.

    For each pooled dimension, `coordinates` has a row for each window, after any batch dimensions.
    """
    rank = len(coordinates)
    positions: Any = 0
    for dim, rows in enumerate(coordinates):
        shape = [rows.size(side) if d == dim else 1 for side in (-2, -1) for d in range(rank)]
        positions = positions * x.size(dim - rank) + rows.reshape([*rows.shape[:-2], *shape])
    counts = [rows.size(-2) for rows in coordinates]
    windows = positions.flatten(-rank).flatten(-rank - 1, -2).expand(*x.shape[:-rank], -1, -1)
    image = x.flatten(-rank)
    values = image.gather(-1, windows.flatten(-2)).reshape(windows.shape)
    winners = windows.gather(-1, values.argmax(-1, keepdim=True)).squeeze(-1)
    return image.gather(-1, winners).unflatten(-1, counts), winners.unflatten(-1, counts)


@decomposes(aten.adaptive_max_pool2d.default, aten.adaptive_max_pool3d.default)
def adaptive_max_pool(x: Any, counts: Sequence[int]) -> tuple[Any, Any]:
    if 0 in counts:
        shape = [*x.shape[: -len(counts)], *counts]
        return x.new_zeros(shape), x.new_zeros(shape, dtype=torch.int64)
    windows = map(get_adaptive_windows, x.shape[-len(counts) :], counts)
    # A window that is shorter than the others repeats its last element.
    return max_pool_at(x, [torch.minimum(positions, ends - 1) for positions, ends in windows])


@decomposes(aten.fractional_max_pool2d.default, aten.fractional_max_pool3d.default)
def fractional_max_pool(
    x: Any, kernel: Sequence[int], counts: Sequence[int], samples: Any
) -> tuple[Any, Any]:
    rank = len(kernel)
    samples = samples[: x.size(0)] if x.dim() == rank + 2 else samples[0]
    # In two dimensions, the first sample is for the width.
    shifts = samples.unsqueeze(-1).unbind(-2)[:: -1 if rank == 2 else 1]
    coordinates = []
    for size, width, count, shift in zip(x.shape[-rank:], kernel, counts, shifts, strict=True):
        windows, step = torch.arange(count), (size - width) / max(count - 1, 1)
        starts = ((windows + shift) * step).long() - (shift * step).long()
        starts = torch.where(windows == count - 1, size - width, starts)
        coordinates.append(starts.unsqueeze(-1) + torch.arange(width))
    return max_pool_at(x, coordinates)


@decomposes(aten.max_unpool2d.default, aten.max_unpool3d.default)
def max_unpool(x: Any, positions: Any, sizes: Sequence[int], *_: Any) -> Any:
    """Each image has its own positions, so one that is out of range cannot reach the next."""
    rank = len(sizes)
    zeros = x.new_zeros([*x.shape[:-rank], *sizes])
    written = zeros.flatten(-rank).scatter(-1, positions.flatten(-rank), x.flatten(-rank))
    return written.reshape(zeros.shape)
