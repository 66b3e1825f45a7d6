"""Layers on images, and the backward ops of those that have a lowering."""

# Importing these registers their lowerings.
from . import convolution, pooling  # noqa: F401
