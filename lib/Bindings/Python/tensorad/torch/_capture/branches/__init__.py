"""Follows Python's branches on a tensor's value or size, where one way serves for both.

A test of a symbolic size is checked at run time for the example's answer. An `assert`, or an `if`
that raises, is checked for the answer that goes on. And in

    if mask.any():
        y[mask] += expert(x[mask])

the test only saves work. The trace takes the body, and the program checks that wherever the model
would have skipped it, it writes to no element.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from traceback import walk_stack
from types import FrameType
from typing import Any
from unittest.mock import patch

import torch
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode, statically_known_true
from torch.utils._pytree import tree_leaves

from tensorad.export.program import ExportError

from ..callers import UNKNOWN_VALUE, is_users
from ..derivatives import KeepDerivatives, get_effects
from ..operands import get_tensors, has_tangents, is_traced, map_tensors
from .source import Branch, find_branch, is_jumping, is_running, tests_length

aten = torch.ops.aten
ANOTHER_BRANCH = "the model's Python code would take another branch for"
# The position of the indices or of the mask that says which elements an op writes.
SELECTORS = {
    **dict.fromkeys((aten.index_put_, aten._index_put_impl_), 1),
    **dict.fromkeys((aten.masked_fill_, aten.masked_scatter_), 1),
    **dict.fromkeys((aten.index_add_, aten.index_copy_, aten.index_fill_, aten.index_reduce_), 2),
    **dict.fromkeys((aten.scatter_, aten.scatter_add_, aten.scatter_reduce_), 2),
}


def get_users_frames() -> Iterator[FrameType]:
    return (frame for frame, _ in walk_stack(sys._getframe()) if is_users(frame))


def has_answer(condition: Any, answer: bool) -> Any:
    return condition if answer else torch.sym_not(condition)


def has_unknown_size(operands: Any) -> bool:
    sizes = tree_leaves(map_tensors(lambda x: list(x.shape), operands))
    return any(isinstance(n, torch.SymInt | torch.SymFloat) and n.node.hint is None for n in sizes)


def selects_nothing(x: Any) -> Any:
    return torch.sym_not(x.any().item()) if x.dtype in (torch.bool, torch.uint8) else x.numel() == 0


@dataclass
class Body:
    """Statements that the trace runs, and that the model runs only if `is_taken`."""

    frame: FrameType
    branch: Branch
    is_taken: Any
    made: set[Any] = field(default_factory=set)  # Storages.

    def is_running(self) -> bool:
        return self.frame in get_users_frames() and is_running(self.frame, self.branch.skipped)

    def refuse(self) -> ExportError:
        place = f"{self.frame.f_code.co_filename}:{self.branch.test.lineno}"
        return ExportError(f"{place}: {UNKNOWN_VALUE}")


class Branches:
    def __init__(self, mode: KeepDerivatives, is_batched: bool) -> None:
        self.mode, self.is_batched = mode, is_batched
        self.bodies: list[Body] = []
        # What bodies that have ended made, which the model may not have.
        self.doubtful: dict[Any, Body] = {}

    def get_root(self, x: Any) -> Any:
        return self.mode.aliases.get_root(self.mode.get_holder(x))

    def check_reads(self, operands: Any) -> None:
        while self.bodies and not self.bodies[-1].is_running():
            body = self.bodies.pop()
            self.doubtful |= dict.fromkeys(body.made, body)
        for x in filter(is_traced, get_tensors(operands) if self.doubtful else ()):
            if user := self.doubtful.get(self.get_root(x)):
                raise user.refuse()

    def check_write(self, body: Body, op: Any, args: Any, target: Any) -> None:
        position = SELECTORS.get(op.overloadpacket)
        is_empty = target.numel() == 0
        for selector in get_tensors(args[position]) if position else ():
            is_empty |= selects_nothing(self.mode.read(selector))
        if statically_known_true(torch.sym_not(is_empty)):
            raise body.refuse()
        aten._assert_scalar(body.is_taken | is_empty, f"{ANOTHER_BRANCH} these values")

    def watch(self, op: Any, args: Any, kwargs: Any, result: Any) -> None:
        """Runs after each op."""
        self.check_reads((args, kwargs))
        if not self.bodies:
            return
        effects = get_effects(op)
        for target in effects.get_written(args, kwargs):
            for body in reversed(self.bodies):
                if self.get_root(target) in body.made:
                    break
                self.check_write(body, op, args, target)
        if not effects.is_view and not effects.written:
            # The mean of nothing is NaN, which would reach the gradient of what it multiplies.
            floats = [y for y in get_tensors(result) if has_tangents(y)]
            if floats and has_unknown_size(args) and not has_unknown_size(floats):
                raise self.bodies[-1].refuse()
            self.bodies[-1].made.update(map(self.get_root, get_tensors(result)))

    def take(self, frame: FrameType, branch: Branch, is_taken: Any) -> None:
        self.check_reads(())
        if branch.skipped:
            self.bodies.append(Body(frame, branch, is_taken))
        else:
            aten._assert_scalar(is_taken, "the model's own check of a value fails")
            self.mode.annotate()

    @contextmanager
    def following(self) -> Iterator[None]:
        decide, get_length = torch.SymBool.__bool__, torch.Tensor.__len__

        def decide_or_take(condition: Any) -> bool:
            try:
                answer: bool = decide(condition)
            except GuardOnDataDependentSymNode:
                frame = next(get_users_frames())
                if not is_jumping(frame) or not (branch := find_branch(frame)):
                    raise
                self.take(frame, branch, has_answer(condition, branch.answer))
                return branch.answer
            if self.is_batched and is_users(sys._getframe(1)):
                aten._assert_scalar(has_answer(condition, answer), f"{ANOTHER_BRANCH} this size")
            return answer

        def get_length_or_take(x: Any) -> Any:
            length, frame = get_length(x), sys._getframe(1)
            is_unknown = isinstance(length, torch.SymInt) and length.node.hint is None
            if is_unknown and (branch := find_branch(frame)) and tests_length(branch):
                self.take(frame, branch, length != 0)
                return 1
            return length

        with (
            patch.object(torch.SymBool, "__bool__", decide_or_take),
            patch.object(torch.Tensor, "__len__", get_length_or_take),
            patch.object(self.mode, "after_op", self.watch),
        ):
            yield
