"""Reads and writes at the elements of a mask, or of a flattened tensor."""

from typing import Any

import torch

from .registry import aten, decomposes


@decomposes(aten.masked_scatter.default)
def masked_scatter(x: Any, mask: Any, source: Any) -> Any:
    x, mask = torch.broadcast_tensors(x, mask)
    # An element outside of the mask reads one that is put before the source, which may be empty.
    positions = torch.where(mask.flatten(), mask.flatten().cumsum(0), 0)
    values = torch.nn.functional.pad(source.flatten(), (1, 0)).index_select(0, positions)
    return torch.where(mask, values.reshape(x.shape), x)


@decomposes(aten.nonzero_static.default)
def nonzero_static(x: Any, *, size: int, fill_value: int = -1) -> Any:
    if not x.dim() or not x.numel():
        return x.new_full((size, x.dim()), fill_value, dtype=torch.int64)
    is_nonzero = x.flatten() != 0
    # The zeros, and what does not fit, go to one more row.
    rows = torch.where(is_nonzero, is_nonzero.cumsum(0) - 1, size).clamp(max=size)
    positions = rows.new_full((size + 1,), -1).scatter(0, rows, torch.arange(x.numel()))[:size]
    rest, coordinates = positions, []
    for extent in reversed(x.shape):
        coordinates.append(rest % extent)
        rest = rest // extent
    return torch.where(positions.unsqueeze(1) < 0, fill_value, torch.stack(coordinates[::-1], 1))


@decomposes(aten.put.default)
def put(x: Any, index: Any, source: Any, accumulate: bool = False) -> Any:
    return x.flatten().index_put((index.flatten(),), source.flatten(), accumulate).reshape(x.shape)
