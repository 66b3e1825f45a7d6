"""Automatic differentiation for MLIR."""
