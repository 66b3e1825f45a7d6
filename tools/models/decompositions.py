"""PyTorch ops in terms of simpler ones, where torch-mlir's own lowering does not serve."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch_mlir.extras.fx_decomp_util import get_decomposition_table


def cumsum(x: Any, dim: int, *, dtype: Any = None) -> Any:
    """By shifts that double. torch-mlir would leave an op of its own dialect."""
    x = x.to(dtype or (x.dtype if x.is_floating_point() else torch.int64))
    size = x.size(dim) if x.dim() else 1
    shift = 1
    while shift < size:
        sums = x.narrow(dim, shift, size - shift) + x.narrow(dim, 0, size - shift)
        x = torch.cat([x.narrow(dim, 0, shift), sums], dim)
        shift *= 2
    return x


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
    own = {aten.cumsum.default: cumsum, aten.var_mean.correction: var_mean}
    return {**get_decomposition_table(), **own}
