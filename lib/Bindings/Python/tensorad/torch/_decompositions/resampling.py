"""Images, read between their pixels."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch

from .registry import along, aten, decomposes

# Modes of `grid_sample`.
LINEAR, NEAREST, CUBIC = range(3)
ZEROS, BORDER, REFLECTION = range(3)


def cubic_within_one(x: Any, a: float) -> Any:
    return ((a + 2) * x - (a + 3)) * x * x + 1


def cubic_beyond_one(x: Any, a: float) -> Any:
    return (((x - 5) * x + 8) * x - 4) * a


def pad_coordinate(x: Any, size: int, padding: int, align_corners: bool) -> Any:
    """The place in the image whose value the padding has at `x`."""
    if padding == ZEROS:
        return x
    if padding == REFLECTION and size > 1:
        low, span = (0, size - 1) if align_corners else (-0.5, size)
        x = (x - low).remainder(2 * span)
        x = low + torch.where(x < span, x, 2 * span - x)
    # The slope is 0 on the last pixel too, and does not fall to a 0 that is not padding.
    return torch.where(x <= 0, 0, torch.where(x >= size - 1, size - 1, x))


def get_taps(x: Any, size: int, mode: int, padding: int, align_corners: bool) -> tuple[Any, Any]:
    """The pixels round each of `x` and their weights, along a new last dimension."""
    x = x.unsqueeze(-1) * ((size - int(align_corners)) / 2) + (size - 1) / 2
    pad = partial(pad_coordinate, size=size, padding=padding, align_corners=align_corners)
    if mode == NEAREST:
        return pad(x).round(), torch.ones_like(x)
    if mode == LINEAR:
        x = pad(x)
        t = x - x.floor()
        return x.floor() + torch.arange(2), torch.cat([1 - t, t], -1)
    t = x - x.floor()
    near, far = partial(cubic_within_one, a=-0.75), partial(cubic_beyond_one, a=-0.75)
    weights = torch.cat([far(1 + t), near(t), near(1 - t), far(2 - t)], -1)
    return pad(x.floor() + torch.arange(-1, 3)), weights


def combine(op: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    """`op` of each pair of taps."""
    return op(a.unsqueeze(-1), b.unsqueeze(-2)).flatten(-2)


@decomposes(aten.grid_sampler_2d.default, aten.grid_sampler_3d.default, in_floats=True)
def grid_sample(image: Any, grid: Any, mode: int, padding: int, align_corners: bool) -> Any:
    points = grid.flatten(1, -2)
    positions, weights = torch.zeros(1, dtype=torch.int64), points.new_ones(1)
    is_inside = torch.ones(1, dtype=torch.bool)
    for x, size in zip(reversed(points.unbind(-1)), image.shape[2:], strict=True):
        pixels, factors = get_taps(x, size, mode, padding, align_corners)
        is_pixel = (pixels >= 0) & (pixels < size)
        positions = combine(torch.add, positions * size, torch.where(is_pixel, pixels, 0).long())
        weights = combine(torch.mul, weights, factors)
        is_inside = combine(torch.logical_and, is_inside, is_pixel)
    everywhere = positions.flatten(1).unsqueeze(1).expand(-1, image.size(1), -1)
    values = image.flatten(2).gather(2, everywhere).unflatten(2, positions.shape[1:])
    terms = torch.where(is_inside.unsqueeze(1), values, 0) * weights.unsqueeze(1)
    return terms.sum(-1).unflatten(2, grid.shape[1:-1])


def triangle(x: Any) -> Any:
    return (1 - x).clamp(min=0)


def cubic(x: Any) -> Any:
    far = torch.where(x < 2, cubic_beyond_one(x, -0.5), 0)
    return torch.where(x < 1, cubic_within_one(x, -0.5), far)


def lanczos(x: Any) -> Any:
    return torch.where(x < 3, x.sinc() * (x / 3).sinc(), 0)


def filter_along(x: Any, dim: int, count: int, step: float, kernel: Any, radius: int) -> Any:
    """`count` averages, `step` pixels apart. The kernel widens with the step."""
    size, stretch = x.size(dim), max(step, 1)
    reach = radius * stretch
    centers = (torch.arange(count, dtype=x.dtype).unsqueeze(1) + 0.5) * step
    starts = (centers - reach + 0.5).long().clamp(min=0)
    ends = (centers + reach + 0.5).long().clamp(max=size)
    pixels = starts + torch.arange(2 * math.ceil(reach) + 1)
    weights = torch.where(pixels < ends, kernel((pixels - centers + 0.5).abs() / stretch), 0)
    totals = weights.sum(1, keepdim=True)
    weights = weights / torch.where(totals == 0, 1, totals)
    values = x.index_select(dim, torch.minimum(pixels, ends - 1).flatten())
    return (values * along(weights, dim, x.dim())).unflatten(dim, pixels.shape).sum(dim + 1)


def antialias(
    kernel: Any, radius: int, x: Any, counts: Sequence[int], align_corners: bool, *scales: Any
) -> Any:
    if not x.is_floating_point():
        return NotImplemented
    y = x.to(torch.promote_types(x.dtype, torch.float32))
    for dim, count, scale in zip((2, 3), counts, (*scales, None, None), strict=False):
        if (size := x.size(dim)) == count:
            continue
        if align_corners:
            step = (size - 1) / (count - 1) if count > 1 else 0
        else:
            step = 1 / scale if scale else size / count
        y = filter_along(y, dim, count, step, kernel, radius)
    return y.to(x.dtype)


decomposes(aten._upsample_bilinear2d_aa.default)(partial(antialias, triangle, 1))
decomposes(aten._upsample_bicubic2d_aa.default)(partial(antialias, cubic, 2))
if hasattr(aten, "_upsample_lanczos2d_aa"):
    decomposes(aten._upsample_lanczos2d_aa.default)(partial(antialias, lanczos, 3))
