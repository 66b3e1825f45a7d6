"""Fake quantization, whose derivative passes straight through its rounding."""

from typing import Any

import torch

from .registry import along, aten, decomposes, detach, overwrite


@decomposes(aten.fake_quantize_per_tensor_affine_cachemask.default)
def per_tensor(x: Any, scale: Any, zero: Any, lowest: int, highest: int) -> Any:
    """Also gives the mask of the elements that have a derivative."""
    scale, zero = (detach(y).to(x.dtype) if torch.is_tensor(y) else y for y in (scale, zero))
    levels = (detach(x) * (1 / scale)).round() + zero
    is_inside = (lowest <= levels) & (levels <= highest)
    rounded = (levels.clamp(lowest, highest) - zero) * scale
    return overwrite(torch.where(is_inside, x, 0), rounded), is_inside


@decomposes(aten._fake_quantize_per_tensor_affine_cachemask_tensor_qparams.default)
def if_enabled(x: Any, scale: Any, zero: Any, enabled: Any, lowest: int, highest: int) -> Any:
    y, is_inside = per_tensor(x, scale, zero, lowest, highest)
    is_off = enabled.reshape(()) == 0
    return torch.where(is_off, x, y), is_inside | is_off


@decomposes(aten.fake_quantize_per_channel_affine_cachemask.default)
def per_channel(x: Any, scale: Any, zero: Any, axis: int, lowest: int, highest: int) -> Any:
    scale, zero = (along(vector, axis, x.dim()) for vector in (scale, zero))
    return per_tensor(x, scale, zero, lowest, highest)
