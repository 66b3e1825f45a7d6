"""Tensors that share their values, and not their derivatives, as `x` and `x.detach()` do.

A traced tensor has one derivative. So the trace holds a detached copy in place of such an alias,
and carries a write to either of the two over to the other.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch.multiprocessing.reductions import StorageWeakRef

from tensorad.export.program import ExportError

from .own_ops import detach, overwrite


def get_storage(x: Any) -> Any:
    """A key that `x` shares with its views. A sparse or a batched tensor has none."""
    return StorageWeakRef(x.untyped_storage()) if torch._C._has_storage(x) else None


def may_overlap(x: Any) -> bool:
    """Whether two elements may be one in memory, as after `expand` or `unfold`."""
    extent = 1
    for stride, size in sorted(zip(x.stride(), x.shape, strict=True)):
        if size > 1 and stride < extent:
            return True
        extent += stride * (size - 1)
    return False


@dataclass
class Link:
    source: Any
    copy: Any
    version: int  # That of `source` when the two last agreed.


class Aliases:
    def __init__(self) -> None:
        self.links: dict[Any, Link] = {}

    def link(self, source: Any, copy: Any) -> Any:
        """Makes `copy`, a new tensor with the values of `source`, an alias of it."""
        # These views keep their shapes if the model calls `unsqueeze_`, say, on what it holds.
        views = [torch.ops.aten.alias(x) for x in (source, copy)]
        self.links[get_storage(copy)] = Link(views[0], views[1], source._version)
        return copy

    def detach(self, x: Any) -> Any:
        return self.link(x, detach(x)) if x.is_floating_point() else torch.ops.aten.alias(x)

    def get_chain(self, x: Any) -> list[Link]:
        """The links from `x` to the tensor that it was first detached from."""
        chain = []
        while link := self.links.get(get_storage(x)):
            chain.append(link)
            x = link.source
        return chain

    def pull(self, x: Any) -> None:
        """Brings `x` up to date, before it is used."""
        for link in reversed(self.get_chain(x)):
            if link.version != link.source._version:
                link.copy.copy_(overwrite(link.copy, link.source))
                link.version = link.source._version

    def push(self, x: Any) -> None:
        """Passes on a write to `x`."""
        for link in self.get_chain(x):
            if may_overlap(link.source):
                raise ExportError("cannot follow a detached write to elements that share memory")
            link.source.copy_(overwrite(link.source, link.copy))
            link.version = link.source._version
