"""Keeps an export from changing the user's module."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

SEQUENCES = (list, deque)
CONTAINERS = (*SEQUENCES, set, dict, OrderedDict, defaultdict)


@contextmanager
def restoring(module: Any) -> Iterator[None]:
    """Puts back the attributes of the module, what its containers hold, and the random state."""
    attributes = [vars(part) for part in module.modules()]
    containers = attributes + [x for a in attributes for x in a.values() if type(x) in CONTAINERS]
    contents = [container.copy() for container in containers]
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        for container, content in zip(containers, contents, strict=True):
            container.clear()
            (container.extend if type(container) in SEQUENCES else container.update)(content)
