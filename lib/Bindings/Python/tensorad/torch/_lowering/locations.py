"""The line of the user's code that a node comes from, and messages that name it."""

import contextlib
import copy
import inspect
import os
import re
from functools import lru_cache
from typing import Any

import torch
from torch._ops import OpOverload

import tensorad

# The starts of the names of files that are not the user's.
LIBRARIES = (
    *(os.path.dirname(package.__file__ or "") + os.sep for package in (torch, tensorad)),
    *(module.__file__ or "" for module in (contextlib, copy, inspect)),
    # The code of a graph, and the frame that PyTorch makes up for its own checks.
    "<eval_with_key>",
    "torch/fx/",
)
Place = tuple[str, int]


def format_trace(place: Place) -> str:
    """For a node's `meta["stack_trace"]`."""
    return f'  File "{place[0]}", line {place[1]}, in forward\n'


@lru_cache(maxsize=1024)
def parse_trace(trace: str) -> Place | None:
    frames = re.findall(r'^\s*File "(.*)", line (\d+), in ', trace, re.MULTILINE)
    own = [frame for frame in frames if not frame[0].startswith(LIBRARIES)]
    for file, line in (own or frames)[-1:]:
        return file, int(line)
    return None


def get_location(node: Any) -> Place | None:
    """The innermost frame outside PyTorch, if there is one."""
    return parse_trace(node.meta.get("stack_trace") or "")


def add_place(message: str, place: Place | None) -> str:
    return f"{place[0]}:{place[1]}: {message}" if place else message


def format_target(node: Any) -> str:
    return str(node.target if isinstance(node.target, OpOverload | str) else node.target.__name__)
