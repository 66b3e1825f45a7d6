"""Turns a functional FX graph of ATen ops into `linalg` on tensors."""

# Importing these registers their lowerings.
from . import (  # noqa: F401
    creation,
    ctc,
    data_dependent,
    draws,
    elementwise,
    higher_order,
    indexing,
    layers,
    numerical,
    own_ops,
    products,
    reductions,
    scalars,
    strides,
    views,
)
from .graph import Call, lower_graph
from .registry import is_lowered, lowers

__all__ = ["Call", "is_lowered", "lower_graph", "lowers"]
