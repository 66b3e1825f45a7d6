"""The line of the user's code that a node comes from."""

import os
import re
from functools import lru_cache
from typing import Any

import torch

import tensorad

LIBRARIES = tuple(os.path.dirname(package.__file__ or "") + os.sep for package in (torch, tensorad))
# The code of a graph, and the frame that PyTorch makes up for its own checks.
GENERATED = "<eval_with_key>", "torch/fx/"


@lru_cache(maxsize=1024)
def parse_trace(trace: str) -> tuple[str, int] | None:
    frames = re.findall(r'^\s*File "(.*)", line (\d+), in ', trace, re.MULTILINE)
    own = [frame for frame in frames if not frame[0].startswith((*LIBRARIES, *GENERATED))]
    for file, line in (own or frames)[-1:]:
        return file, int(line)
    return None


def get_location(node: Any) -> tuple[str, int] | None:
    """The innermost frame outside PyTorch, if there is one."""
    return parse_trace(node.meta.get("stack_trace") or "")
