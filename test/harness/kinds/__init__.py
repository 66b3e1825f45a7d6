"""Negation folding and sparse gradients."""
