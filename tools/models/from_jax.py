"""Forwards to the package."""

import program  # noqa: F401 (it finds the package)

# isort: split
from tensorad.jax._export import export_jax, to_numpy

__all__ = ["export_jax", "to_numpy"]
