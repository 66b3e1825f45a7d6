"""JAX functions, differentiated and compiled by TensorAD."""
