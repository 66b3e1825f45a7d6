"""Layers on images, and their gradients."""

# Importing these registers their lowerings.
from . import convolution, gradients, pooling  # noqa: F401
