"""JAX's transformations, with TensorAD's derivatives and TensorAD's code."""

from ._api import grad, jit, value_and_grad

__all__ = ["grad", "jit", "value_and_grad"]
