"""Smooth functions of JAX's library whose own derivatives are wrong somewhere.

Most are written with an absolute value, a maximum or a special case, or are approximations.
"""

from . import arrays, elementary, transcendental
from .replacing import REPLACEMENTS

__all__ = ["REPLACEMENTS", "arrays", "elementary", "transcendental"]
