"""PyTorch ops in terms of simpler ones, where torch-mlir's own lowering does not serve."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from sorting import get_partner_masks
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

from .derivatives import detach


def accumulate(combine: Callable[..., Any], x: Any, dim: int, *, dtype: Any = None) -> Any:
    """A cumulative op, by shifts that double."""
    x = x.to(dtype or (x.dtype if x.is_floating_point() else torch.int64))
    size = x.size(dim) if x.dim() else 1
    shift = 1
    while shift < size:
        combined = combine(x.narrow(dim, shift, size - shift), x.narrow(dim, 0, size - shift))
        x = torch.cat([x.narrow(dim, 0, shift), combined], dim)
        shift *= 2
    return x


def add_logs(a: Any, b: Any) -> Any:
    top = detach(torch.maximum(a, b))
    top = torch.where(top.isinf(), 0, top)
    return top + ((a - top).exp() + (b - top).exp()).log()


def sort(x: Any, dim: int = -1, descending: bool = False, **_: Any) -> tuple[Any, Any]:
    """It is stable, and takes NaN for the largest value."""
    keys = detach(x).movedim(dim, -1)
    places = torch.arange(keys.size(-1))
    order = places.expand(keys.shape)
    for mask in get_partner_masks(len(places)):
        partners = places ^ torch.full_like(places, mask)
        partners = torch.where(partners < len(places), partners, places)
        other_keys, other_order = (t.index_select(-1, partners) for t in (keys, order))
        a, b = (keys, other_keys) if descending else (other_keys, keys)
        is_less, is_greater = (a < b) | ((a == a) & (b != b)), (b < a) | ((b == b) & (a != a))
        swaps = (is_less | (~is_greater & (other_order < order))) == (places < partners)
        keys, order = torch.where(swaps, other_keys, keys), torch.where(swaps, other_order, order)
    order = order.movedim(-1, dim)
    return x.gather(dim, order), order


def topk(x: Any, k: int, dim: int = -1, largest: bool = True, _: bool = True) -> tuple[Any, ...]:
    return tuple(part.narrow(dim, 0, k) for part in sort(x, dim, largest))


def write(x: Any, positions: Any, values: Any, adds: bool) -> Any:
    """`x`, with `values` at those positions of its flattened form."""
    values = values.to(x.dtype).expand(positions.shape).flatten()
    if adds:
        written = torch.ops.tensorad.scatter_add(x.flatten(), positions.flatten(), values)
    else:
        written = torch.ops.tensorad.scatter(x.flatten(), positions.reshape(-1, 1), values)
    return written.reshape(x.shape)


def get_positions(x: Any) -> Any:
    return torch.arange(x.numel()).reshape(x.shape)


def scatter(x: Any, dim: int, index: Any, source: Any, *, adds: bool = False) -> Any:
    corner = tuple(slice(size) for size in index.shape)
    values = source[corner] if torch.is_tensor(source) else x.new_full((), source)
    return write(x, get_positions(x).gather(dim, index), values, adds)


def index_put(x: Any, indices: Sequence[Any], values: Any, adds: bool = False) -> Any:
    if any(index is not None and index.dtype == torch.bool for index in indices):
        return NotImplemented
    return write(x, torch.ops.aten.index(get_positions(x), indices), values, adds)


def var_mean(
    x: Any, dim: Sequence[int] | None = None, *, correction: Any = None, keepdim: bool = False
) -> Any:
    """In the precision of `x`. torch-mlir would widen it to f64 and take the mean twice."""
    if x.dtype not in (torch.float32, torch.float64):
        return NotImplemented
    dims = list(dim or range(x.dim()))
    count = math.prod(x.size(d) for d in dims) - (1 if correction is None else correction)
    mean = x.mean(dims, keepdim=True)
    centered = x - mean
    variance = (centered * centered).sum(dims, keepdim=keepdim) / max(count, 0)
    return variance, mean.reshape(variance.shape)


def get_decompositions() -> dict[Any, Callable[..., Any]]:
    aten = torch.ops.aten
    own = {
        aten.cumsum.default: partial(accumulate, torch.add),
        aten.cumprod.default: partial(accumulate, torch.mul),
        aten.logcumsumexp.default: partial(accumulate, add_logs),
        aten.sort.default: sort,
        aten.sort.stable: sort,
        aten.topk.default: topk,
        aten.scatter.src: scatter,
        aten.scatter.value: scatter,
        aten.scatter_add.default: partial(scatter, adds=True),
        aten.index_put.default: index_put,
        aten.var_mean.correction: var_mean,
    }
    return {**get_decomposition_table(), **own}
