"""Finds the user's own code among the callers."""

import inspect
import warnings
from pathlib import Path
from types import FrameType
from typing import Any

import torch

LIBRARIES = (Path(torch.__file__).parent, Path(__file__).parents[1])


def is_users(frame: FrameType) -> bool:
    return not any(map(Path(frame.f_code.co_filename).is_relative_to, LIBRARIES))


def warn(message: str, function: Any = None) -> None:
    """Points at `function` if that is in Python, and otherwise at the user's running line."""
    if code := getattr(function, "__code__", None):
        warnings.warn_explicit(message, UserWarning, code.co_filename, code.co_firstlineno)
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and not is_users(frame):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
