"""Pooling that `torch.nn.functional` writes in a form with a false kink."""

import math
from typing import Any

import torch


def sum_pool(
    x: Any, kernel_size: Any, rank: int, stride: Any = None, ceil_mode: bool = False
) -> Any:
    """`lp_pool` of power 1, which PyTorch multiplies out as a sign times an absolute value."""
    kernel = [kernel_size] * rank if isinstance(kernel_size, int) else kernel_size
    average = getattr(torch.nn.functional, f"avg_pool{rank}d")
    return average(x, kernel, stride or kernel, 0, ceil_mode) * math.prod(kernel)
