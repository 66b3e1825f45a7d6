"""Finds writes that change what autograd has saved, and that it does not record.

PyTorch's gradient is then an error, or is computed from the new values. No trace can match it.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch

from tensorad.torch._lowering.locations import Place

from .callers import make_error
from .operands import is_traced


def get_steps(results: Iterable[Any]) -> Iterator[Any]:
    """The nodes of autograd's graph that the gradient of `results` passes."""
    pending, seen = [x.grad_fn for x in results], {None}
    while pending:
        if (step := pending.pop()) not in seen:
            yield step
            seen.add(step)
            pending += [source for source, _ in step.next_functions]


def get_saved(step: Any) -> Iterator[Any]:
    for name in dir(step):
        if name.startswith("_raw_saved_"):
            # A backward pass inside the model may have freed it.
            with suppress(RuntimeError):
                saved = getattr(step, name)
                for item in saved if isinstance(saved, tuple) else (saved,):
                    if item is not None:
                        yield item.data


class UnrecordedWrites:
    def __init__(self) -> None:
        # The last to each target, with the number that autograd's next node would then have had.
        self.writes: dict[Any, tuple[int, str, Place | None]] = {}
        self.time: int | None = None

    def add(self, target: Any, writer: str, place: Place | None) -> None:
        """`target` is a key for memory, or the `id` of the one tensor that gets other memory."""
        time = torch.autograd._get_sequence_nr() if self.time is None else self.time
        self.writes[target] = time, writer, place

    @contextmanager
    def before_last_step(self) -> Iterator[None]:
        """A custom function gets its node first, and saves its tensors once it has run."""
        self.time = torch.autograd._get_sequence_nr() - 1
        try:
            yield
        finally:
            self.time = None

    def check(self, steps: Iterable[Any], get_memory: Callable[[Any], Any]) -> None:
        last = max((time for time, _, _ in self.writes.values()), default=0)
        for step in steps:
            # A Python number is saved as a plain tensor.
            for x in filter(is_traced, get_saved(step)) if step._sequence_nr() < last else ():
                for target in id(x), get_memory(x):
                    time, writer, place = self.writes.get(target, (0, "", None))
                    if step._sequence_nr() < time:
                        raise make_error(
                            f"{writer} changes a tensor that an earlier op's gradient needs, "
                            "and autograd does not record it; change a clone instead",
                            place,
                        )
