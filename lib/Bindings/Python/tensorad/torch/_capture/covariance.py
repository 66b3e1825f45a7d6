"""`cov` and `corrcoef`, whose own code branches on the values of tensors."""

from typing import Any

import torch


def check_weights(name: str, weights: Any, count: Any) -> None:
    if weights.dim() > 1 or weights.numel() != count:
        raise RuntimeError(f"cov(): {name} must be a vector with an element for each observation")
    if weights.is_complex() or weights.is_floating_point() != (name == "aweights"):
        raise RuntimeError(f"cov(): {name} cannot have the type {weights.dtype}")
    torch._assert_async((weights >= 0).all(), f"cov(): {name} cannot be negative")


def cov(input: Any, *, correction: int = 1, fweights: Any = None, aweights: Any = None) -> Any:
    if input.dim() > 2 or input.dtype == torch.bool:
        raise RuntimeError("cov(): the input must be numbers, with at most two dimensions")
    x, weights = torch.atleast_2d(input), None
    for name, factors in ("fweights", fweights), ("aweights", aweights):
        if factors is not None:
            check_weights(name, factors, x.size(1))
            weights = factors if weights is None else weights * factors
    if weights is None:
        weights = torch.ones(x.size(1), dtype=torch.int64)
    total = weights.sum()
    if x.size(1) != 0:
        torch._assert_async(total != 0, "cov(): the weights sum to zero")
    lost = correction
    if aweights is not None and correction:
        lost = correction * (weights * aweights).sum() / total
    centered = x - (x * weights).sum(1, keepdim=True) / total
    return (centered @ (centered * weights).mH / (total - lost).clamp(min=0)).squeeze()


def corrcoef(input: Any) -> Any:
    c = cov(input)
    if c.dim() == 0:
        return c / c
    deviations = c.diagonal().real.sqrt()
    c = c / deviations.unsqueeze(1) / deviations
    if c.is_complex():
        return torch.complex(c.real.clamp(-1, 1), c.imag.clamp(-1, 1))
    return c.clamp(-1, 1)
