"""Fake quantization, whose derivative passes straight through its rounding."""

from collections.abc import Callable
from typing import Any

import torch

from tensorad.torch._capture.own_ops import detach, overwrite


def per_tensor(x: Any, scale: Any, zero: Any, lowest: int, highest: int) -> Any:
    scale, zero = (detach(y).to(x.dtype) if torch.is_tensor(y) else y for y in (scale, zero))
    levels = (detach(x) * (1 / scale)).round() + zero
    is_inside = (lowest <= levels) & (levels <= highest)
    return overwrite(torch.where(is_inside, x, 0), (levels.clamp(lowest, highest) - zero) * scale)


def per_channel(x: Any, scale: Any, zero: Any, axis: int, lowest: int, highest: int) -> Any:
    shape = [-1 if dim == axis % x.dim() else 1 for dim in range(x.dim())]
    return per_tensor(x, scale.reshape(shape), zero.reshape(shape), lowest, highest)


def get_quantizers() -> dict[Any, Callable[..., Any]]:
    aten = torch.ops.aten
    return {
        aten.fake_quantize_per_tensor_affine.default: per_tensor,
        aten.fake_quantize_per_tensor_affine.tensor_qparams: per_tensor,
        aten.fake_quantize_per_channel_affine.default: per_channel,
    }
