"""Smooth functions of JAX's library whose own derivatives are wrong somewhere.

Most are written with an absolute value, a maximum or a special case, or are approximations. A
correction is an op of TensorAD's, or else keeps JAX's value and is as accurate as JAX's derivative
wherever that is right.
"""

from . import arrays, determinant, elementary, hypergeometric, matrices, special, transcendental
from .replacing import REPLACEMENTS

__all__ = [
    "REPLACEMENTS",
    "arrays",
    "determinant",
    "elementary",
    "hypergeometric",
    "matrices",
    "special",
    "transcendental",
]
