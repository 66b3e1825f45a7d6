"""Compares TensorAD with eager PyTorch on the samples of PyTorch's OpInfo database."""
