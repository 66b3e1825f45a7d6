"""The exporters, against JAX and PyTorch."""
