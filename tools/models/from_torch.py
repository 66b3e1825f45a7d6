"""Forwards to the package."""

import program  # noqa: F401 (it finds the package)

# isort: split
from tensorad.torch._capture import export_torch

__all__ = ["export_torch"]
