"""`tensorad.jax`, against JAX itself."""
