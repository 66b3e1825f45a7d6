"""Turns a functional FX graph of ATen ops into `linalg` on tensors."""

# Importing these registers their lowerings.
from . import (  # noqa: F401
    convolution,
    creation,
    ctc,
    data_dependent,
    draws,
    elementwise,
    higher_order,
    indexing,
    numerical,
    own_ops,
    pooling,
    products,
    reductions,
    scalars,
    strides,
    views,
)
from .graph import Call, lower_graph
from .registry import is_lowered, lowers

__all__ = ["Call", "is_lowered", "lower_graph", "lowers"]
