"""Turns a PyTorch module or a JAX function into MLIR."""

import sys
from collections.abc import Sequence
from typing import Any

from .program import ExportError, Program

__all__ = ["ExportError", "Program", "export"]


def export(model: Any, inputs: Sequence[Any], *, dynamic_batch: bool = False) -> Program:
    """Needs only the framework that `model` is written in."""
    torch = sys.modules.get("torch")
    if torch and isinstance(model, torch.nn.Module):
        from tensorad.torch._capture import export_torch

        return export_torch(model, inputs, dynamic_batch)
    if dynamic_batch:
        raise ExportError("--dynamic-batch works only for a PyTorch module")
    from tensorad.jax._export import export_jax

    return export_jax(model, inputs)
