"""Tensors that share their values, and not their derivatives, as `x` and `x.detach()` do.

A traced tensor has one derivative, which its views share. So the trace holds a detached copy in
place of such an alias, and carries a write to either of the two over to the other.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch

from tensorad.export.program import ExportError

from .operands import get_storage, has_tangents, may_overlap

aten = torch.ops.aten


@dataclass
class Link:
    source: Any
    copy: Any
    writes: int  # Those to `source` when the two last agreed.


class Aliases:
    """All of this runs below autograd."""

    def __init__(self) -> None:
        # These are by storage.
        self.links: dict[Any, Link] = {}
        self.writes: Counter[Any] = Counter()
        self.active: set[Any] = set()

    def is_active(self, x: Any) -> bool:
        """Whether it may have a derivative."""
        return has_tangents(x) and get_storage(x) in self.active

    def activate(self, tensors: Iterable[Any]) -> None:
        self.active.update(get_storage(x) for x in tensors if has_tangents(x))

    def detach(self, x: Any) -> Any:
        """The values of `x`, to be read and not written."""
        return torch.ops.tensorad.detach(x) if self.is_active(x) else x

    def overwrite(self, old: Any, new: Any) -> Any:
        """A new tensor, with the values of `new` and the derivative of `old`."""
        new = torch.ops.tensorad.detach(new)
        if self.is_active(old):
            self.activate([new := torch.ops.tensorad.overwrite(old, new)])
        return new

    def link(self, source: Any, copy: Any) -> Any:
        """Makes `copy`, a new tensor with the values of `source`, an alias of it."""
        # These views keep their shapes if the model calls `unsqueeze_`, say, on what it holds.
        writes = self.writes[get_storage(source)]
        self.links[get_storage(copy)] = Link(aten.alias(source), aten.alias(copy), writes)
        return copy

    def cut(self, x: Any) -> Any:
        """An alias of `x` that starts with no derivative."""
        return self.link(x, torch.ops.tensorad.detach(x)) if has_tangents(x) else aten.alias(x)

    def get_chain(self, x: Any) -> list[Link]:
        """The links from `x` to the tensor that it was first detached from."""
        chain = []
        while link := self.links.get(get_storage(x)):
            chain.append(link)
            x = link.source
        return chain

    def get_root(self, x: Any) -> Any:
        """A key for the memory that `x` would have in PyTorch."""
        chain = self.get_chain(x)
        return get_storage(chain[-1].source if chain else x)

    def assign(self, x: Any, values: Any) -> None:
        aten.copy_(x, values)
        self.writes[get_storage(x)] += 1

    def pull(self, x: Any) -> None:
        """Brings `x` up to date, before it is used."""
        for link in reversed(self.get_chain(x)):
            if link.writes != (writes := self.writes[get_storage(link.source)]):
                self.assign(link.copy, self.overwrite(link.copy, link.source))
                link.writes = writes

    def push(self, x: Any) -> None:
        """Counts a write to `x`, and passes it on."""
        self.writes[get_storage(x)] += 1
        for link in self.get_chain(x):
            if may_overlap(link.source):
                raise ExportError("cannot follow a detached write to elements that share memory")
            self.assign(link.source, self.overwrite(link.source, link.copy))
            link.writes = self.writes[get_storage(link.source)]
