"""Windows for spectral analysis."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from .registry import aten, decomposes


def hamming(t: Any, alpha: float = 0.54, beta: float = 0.46) -> Any:
    return alpha + beta * (math.pi * t).cos()


def blackman(t: Any) -> Any:
    return 0.42 + 0.5 * (math.pi * t).cos() + 0.08 * (2 * math.pi * t).cos()


def kaiser(t: Any, beta: float = 12) -> Any:
    return (beta * (1 - t * t).sqrt()).i0() / t.new_full((), beta).i0()


def sample(
    window: Callable[..., Any], size: int, is_periodic: bool = True, *shape: float, **options: Any
) -> Any:
    """`window` is a function on [-1, 1]. A periodic one leaves out the last point."""
    dtype = options.get("dtype") or torch.get_default_dtype()
    if size <= 1:
        return torch.ones(size, dtype=dtype)
    span = size if is_periodic else size - 1
    return window(torch.arange(size, dtype=torch.float64) * 2 / span - 1, *shape).to(dtype)


WINDOWS: dict[Any, Callable[..., Any]] = {
    aten.bartlett_window: lambda t: 1 - t.abs(),
    aten.blackman_window: blackman,
    aten.hamming_window: hamming,
    aten.kaiser_window: kaiser,
}
for op, window in WINDOWS.items():
    overloads = (getattr(op, name) for name in op.overloads() if not name.endswith("out"))
    decomposes(*overloads)(partial(sample, window))
