"""Compiled code and the C library."""
