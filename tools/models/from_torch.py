"""Forwards to the package."""

from collections.abc import Sequence
from typing import Any

from program import Program

# isort: split
from tensorad.torch import _capture
from tensorad.torch._capture import to_numpy

__all__ = ["export_torch", "to_numpy"]


def export_torch(module: Any, inputs: Sequence[Any], dynamic_batch: bool) -> Program:
    return _capture.export_torch(module, inputs, dynamic_batch)
