"""Losses of `torch.nn.functional` whose own code a trace cannot follow."""

import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

REDUCTIONS: dict[str, Callable[[Any], Any]] = {
    "none": lambda x: x,
    "mean": torch.mean,
    "sum": torch.sum,
}


def gaussian_nll_loss(
    x: Any, target: Any, var: Any, full: bool = False, eps: float = 1e-6, reduction: str = "mean"
) -> Any:
    """PyTorch's branches on the variance's sign, which here is checked at run time."""
    if not torch.is_tensor(var):
        return F.gaussian_nll_loss(x, target, var, full, eps, reduction)
    if reduction not in REDUCTIONS:
        raise ValueError(f"there is no reduction {reduction!r}")
    torch._assert_async(~(var < 0).any(), "gaussian_nll_loss has a negative variance")
    if var.dim() == x.dim() - 1:
        var = var.unsqueeze(-1)
    if var.dim() != x.dim():
        raise ValueError("the variance needs the input's rank, or one less")
    # The floor changes the value and not the derivative.
    var = var.expand_as(x).clone()
    var.detach().clamp_(min=eps)
    loss = 0.5 * (var.log() + (x - target).square() / var)
    return REDUCTIONS[reduction](loss + 0.5 * math.log(2 * math.pi) if full else loss)


def ctc_loss(
    log_probs: Any, targets: Any, input_lengths: Any, target_lengths: Any, **options: Any
) -> Any:
    """PyTorch would write a list of lengths into the memory of a traced tensor."""
    lengths = (
        x if torch.is_tensor(x) else torch.tensor(x) for x in (input_lengths, target_lengths)
    )
    return F.ctc_loss(log_probs, targets, *lengths, **options)


def linear_cross_entropy(*args: Any, options: Any = None, **kwargs: Any) -> Any:
    """The options choose a kernel that works in chunks, and computes its gradient as it goes."""
    return F.linear_cross_entropy(*args, **kwargs)


LOSSES: dict[Any, Callable[..., Any]] = {
    F.ctc_loss: ctc_loss,
    F.gaussian_nll_loss: gaussian_nll_loss,
}
if hasattr(F, "linear_cross_entropy"):
    LOSSES[F.linear_cross_entropy] = linear_cross_entropy
