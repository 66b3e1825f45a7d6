"""PyTorch ops in terms of simpler ones, where they have no lowering."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch._decomp import core_aten_decompositions
from torch._decomp.decompositions import grid_sampler_2d

from tensorad.export.sorting import get_partner_masks

from tensorad.torch._capture.own_ops import detach
from tensorad.torch._lowering import is_lowered
from .quantization import get_quantizers
from .smooth import get_smooth_forms

# Modes of `grid_sample`.
BILINEAR, ZEROS, REFLECTION = 0, 0, 2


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


def grid_sample(
    image: Any, grid: Any, interpolation: int, padding: int, align_corners: bool
) -> Any:
    """Exactly on the last row or column, PyTorch's form slopes down to a 0 that is not padding."""
    if interpolation == BILINEAR and padding != ZEROS:
        coordinates = []
        for x, size in zip(grid.unbind(-1), reversed(image.shape[2:]), strict=True):
            span = size - align_corners
            pixel = x * (span / 2) + (size - 1) / 2
            if padding == REFLECTION and span:
                pixel = pixel.remainder(2 * span)
            is_last = (pixel == size - 1) | (pixel == 2 * span - size + 1)
            coordinates.append(torch.where(is_last, detach(x), x))
        grid = torch.stack(coordinates, -1)
    return grid_sampler_2d(image, grid, interpolation, padding, align_corners)


def get_decompositions() -> dict[Any, Callable[..., Any]]:
    aten = torch.ops.aten
    own = {
        aten.cumsum.default: partial(accumulate, torch.add),
        aten.cumprod.default: partial(accumulate, torch.mul),
        aten.logcumsumexp.default: partial(accumulate, torch.logaddexp),
        aten.sort.default: sort,
        aten.sort.stable: sort,
        aten.topk.default: topk,
        aten.grid_sampler_2d.default: grid_sample,
        aten.dist.default: lambda x, y, p=2: torch.linalg.vector_norm(x - y, p),
    }
    norms = aten.native_group_norm, aten.native_layer_norm, aten._native_batch_norm_legit
    more = aten._native_batch_norm_legit_functional, aten._native_batch_norm_legit_no_training
    theirs = torch._decomp.get_decompositions([*norms, *more, aten._adaptive_avg_pool2d])
    table = {
        **core_aten_decompositions(),
        **theirs,
        **get_smooth_forms(),
        **get_quantizers(),
        **own,
    }
    return {op: form for op, form in table.items() if not is_lowered(op)}
