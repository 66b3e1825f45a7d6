"""Turns a model of PyTorch's or of JAX's into MLIR."""

import sys
from collections.abc import Sequence
from typing import Any

from .program import ExportError, Program

__all__ = ["ExportError", "Program", "export"]


def is_torch(model: Any, inputs: Sequence[Any]) -> bool:
    """A plain function is PyTorch's if it takes a tensor."""
    if not (torch := sys.modules.get("torch")):
        return False
    if isinstance(getattr(model, "__self__", model), torch.nn.Module):
        return True
    from tensorad.torch._capture.trees import get_named

    return bool(get_named("", list(inputs)))


def export(model: Any, inputs: Sequence[Any], *, dynamic_batch: bool = False) -> Program:
    """Traces `model(*inputs)`. It needs only the framework that `model` is written in.

    Args:
        model: A PyTorch module or a method of one, or a function of either framework, whose first
            input is its parameters.
        inputs: An example of each. They may be nested containers of arrays.
        dynamic_batch: Lets the first size of each PyTorch input vary, except in parameters.
    """
    if not callable(model):
        raise ExportError(f"the model is a {type(model).__name__}, which cannot be called")
    if not isinstance(inputs, Sequence):
        raise ExportError(f"the example inputs must be a tuple, and not a {type(inputs).__name__}")
    if is_torch(model, inputs):
        from tensorad.torch._capture import export_torch

        return export_torch(model, inputs, dynamic_batch)
    if dynamic_batch:
        raise ExportError("--dynamic-batch works only for a PyTorch model")
    from tensorad.jax._export import export_jax

    return export_jax(model, inputs)
