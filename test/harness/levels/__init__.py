"""Nested transformations."""
