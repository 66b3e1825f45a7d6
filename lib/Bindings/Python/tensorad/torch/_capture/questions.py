"""What a model asks about autograd's graph. A trace has no such graph, so a real run answers."""

from collections import defaultdict, deque
from types import FrameType
from typing import Any

from torch import Tensor

from tensorad.export.program import ExportError

from .callers import is_users

QUESTIONS = tuple(
    getattr(Tensor, name).__get__
    for name in ("requires_grad", "grad_fn", "is_leaf", "retains_grad")
)
DIVERGED = "the model reads requires_grad, grad_fn or is_leaf, and not alike in each of its runs"


def is_question(function: Any, caller: FrameType) -> bool:
    """PyTorch's own code asks in order to use the graph, so it must hear of the trace's."""
    return function in QUESTIONS and is_users(caller)


class Answers:
    """They are kept by the instruction that asks, in order."""

    def __init__(self) -> None:
        self.unread: dict[Any, deque[Any]] = defaultdict(deque)
        self.asked: set[Any] = set()

    def record(self, caller: FrameType, answer: Any) -> None:
        self.unread[caller.f_code, caller.f_lasti].append(answer)

    def replay(self, caller: FrameType) -> Any:
        self.asked.add(place := (caller.f_code, caller.f_lasti))
        if not self.unread[place]:
            raise ExportError(DIVERGED)
        return self.unread[place].popleft()

    def check_replayed(self) -> None:
        if any(self.unread[place] for place in self.asked):
            raise ExportError(DIVERGED)
