"""Fake quantization, whose derivative passes straight through its rounding."""

from typing import Any

import torch

from .registry import along, aten, decomposes, detach, overwrite


@decomposes(
    aten.fake_quantize_per_tensor_affine.default,
    aten.fake_quantize_per_tensor_affine.tensor_qparams,
)
def per_tensor(x: Any, scale: Any, zero: Any, lowest: int, highest: int) -> Any:
    scale, zero = (detach(y).to(x.dtype) if torch.is_tensor(y) else y for y in (scale, zero))
    levels = (detach(x) * (1 / scale)).round() + zero
    is_inside = (lowest <= levels) & (levels <= highest)
    return overwrite(torch.where(is_inside, x, 0), (levels.clamp(lowest, highest) - zero) * scale)


@decomposes(aten.fake_quantize_per_channel_affine.default)
def per_channel(x: Any, scale: Any, zero: Any, axis: int, lowest: int, highest: int) -> Any:
    scale, zero = (along(vector, axis, x.dim()) for vector in (scale, zero))
    return per_tensor(x, scale, zero, lowest, highest)
