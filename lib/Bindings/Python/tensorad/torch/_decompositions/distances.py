"""Norms and distances."""

import math
from typing import Any

import torch

from .registry import aten, decomposes


def square_modulus(x: Any) -> Any:
    return x.real * x.real + x.imag * x.imag if x.is_complex() else x * x


@decomposes(
    aten.linalg_vector_norm.default,
    aten.norm.Scalar,
    aten.norm.ScalarOpt_dim,
    aten.norm.ScalarOpt_dtype,
    aten.norm.ScalarOpt_dim_dtype,
)
def vector_norm(
    x: Any, ord: float | None = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Any:
    """An even power needs no `abs`, which would flatten it at each element that is 0."""
    dtype = dtype or x.dtype
    x = x.to(torch.promote_types(dtype, torch.float32))
    dims = [dim] if isinstance(dim, int) else list(dim or range(x.dim()))
    if ord is None or ord == 2:
        norm = square_modulus(x).sum(dims, keepdim).sqrt()
    elif ord == 0:
        norm = (x != 0).sum(dims, keepdim)
    elif math.isinf(ord):
        norm = (torch.amax if ord > 0 else torch.amin)(x.abs(), dims, keepdim)
    elif ord == 1:
        norm = x.abs().sum(dims, keepdim)
    else:
        powers = square_modulus(x).pow(ord / 2) if ord % 2 == 0 else x.abs().pow(ord)
        norm = powers.sum(dims, keepdim).pow(1 / ord)
    return norm.to(dtype.to_real())


@decomposes(aten.dist.default)
def dist(x: Any, y: Any, p: float = 2) -> Any:
    return vector_norm(x - y, p)


@decomposes(aten._cdist_forward.default)
def cdist(x: Any, y: Any, p: float, mode: int | None) -> Any:
    return vector_norm(x.unsqueeze(-2) - y.unsqueeze(-3), p, -1)


@decomposes(aten._euclidean_dist.default)
def euclidean_dist(x: Any, y: Any) -> Any:
    """The root's infinite slope at 0 must not reach the product, where zero does not win."""
    squares = (x * x).sum(-1).unsqueeze(-1) + (y * y).sum(-1).unsqueeze(-2) - 2 * (x @ y.mT)
    return torch.where(squares <= 0, 0, squares).sqrt()


@decomposes(aten._pdist_forward.default)
def pdist(x: Any, p: float = 2) -> Any:
    first, second = torch.triu_indices(x.size(0), x.size(0), 1)
    return vector_norm(x.index_select(0, first) - x.index_select(0, second), p, -1)
