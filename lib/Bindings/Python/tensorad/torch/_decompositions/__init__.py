"""PyTorch ops in terms of simpler ones, where torch-mlir's own lowering does not serve."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch._decomp.decompositions import grid_sampler_2d
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

from tensorad.export.sorting import get_partner_masks

from tensorad.torch._capture.determinants import det, slogdet
from tensorad.torch._capture.own_ops import apply, detach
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


def compare(op: Any, x: Any, number: Any) -> Any:
    """torch-mlir would compare in f64, and crashes when it folds a float against an integer."""
    if not isinstance(number, int | float):
        return NotImplemented
    if not (dtype := torch.result_type(x, number)).is_floating_point:
        return NotImplemented
    return op(x.to(dtype), torch.scalar_tensor(float(number), dtype=dtype))


def softmax(x: Any, *_: Any) -> Any:
    """torch-mlir hangs on a tensor of rank 0."""
    return NotImplemented if x.dim() else (x - x).exp()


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
        aten.scatter.src: scatter,
        aten.scatter.value: scatter,
        aten.scatter_add.default: partial(scatter, adds=True),
        aten.index_put.default: index_put,
        aten.var_mean.correction: var_mean,
        aten.grid_sampler_2d.default: grid_sample,
        aten._softmax.default: softmax,
        aten._linalg_det.default: det,
        aten._linalg_slogdet.default: slogdet,
        aten.linalg_slogdet.default: lambda a: slogdet(a)[:2],
        aten.dist.default: lambda x, y, p=2: torch.linalg.vector_norm(x - y, p),
        # torch-mlir gives a tie to one side, and drops a NaN.
        aten.maximum.default: partial(apply, "maximum"),
        aten.minimum.default: partial(apply, "minimum"),
        # It asserts that there is no 0.
        aten.reciprocal.default: lambda x: x.new_ones(()) / x,
        aten.fmod.Scalar: partial(apply, "fmod"),
        aten.fmod.Tensor: partial(apply, "fmod"),
    }
    for op in (aten.eq, aten.ne, aten.lt, aten.le, aten.gt, aten.ge):
        own[op.Scalar] = partial(compare, op.Tensor)
    return {**get_decomposition_table(), **get_smooth_forms(), **get_quantizers(), **own}
