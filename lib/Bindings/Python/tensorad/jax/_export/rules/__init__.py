"""Carries the derivative rules of JAX and its users into an export."""
