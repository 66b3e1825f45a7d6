"""Puts the ops `torch.ops.tensorad.*` into a trace."""

import re
from typing import Any

import torch

import tensorad.torch._lowering  # noqa: F401 (it defines the ops)
from tensorad.export.program import ExportError


def apply(name: str, *operands: Any) -> Any:
    """An elementwise op on floats, with PyTorch's broadcasting and promotion."""
    dtype = torch.result_type(operands[0], operands[-1])
    if not dtype.is_floating_point:
        return NotImplemented
    tensors = (
        x.to(dtype) if torch.is_tensor(x) else torch.full((), x, dtype=dtype) for x in operands
    )
    return getattr(torch.ops.tensorad, name)(*torch.broadcast_tensors(*tensors))


def detach(x: Any) -> Any:
    return torch.ops.tensorad.detach(x) if x.is_floating_point() or x.is_complex() else x


def refuse_inner_gradient(_: Any) -> None:
    raise ExportError("autograd inside forward passes a write that it does not record")


def overwrite(old: Any, new: Any) -> Any:
    """The values of `new` with the derivative of `old`."""
    result = torch.ops.tensorad.overwrite(old, detach(new))
    if old.requires_grad and result.grad_fn:
        result.grad_fn.register_prehook(refuse_inner_gradient)
    return result


def refuse(operands: list[Any], reason: str) -> Any:
    """A zero, whose derivative by any of `operands` is an error."""
    # It quotes a name of the user's, and becomes a symbol.
    reason = re.sub(r"[^\w']+", " ", reason, flags=re.ASCII)
    return torch.ops.tensorad.refuse(torch.stack([x.sum().float() for x in operands]).sum(), reason)
