"""The user's own tensors, which a model may reach by a closure or by a plain attribute."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch._subclasses.fake_tensor import is_fake
from torch.utils._python_dispatch import _disable_current_modes

from tensorad.export.program import ExportError

from .derivatives import KeepDerivatives
from .operands import get_storage, may_overlap
from .saved import get_steps


def share_memory(x: Any, y: Any) -> bool:
    if is_fake(x) or is_fake(y):
        return bool(get_storage(x) == get_storage(y))
    first, second = sorted((x.untyped_storage(), y.untyped_storage()), key=lambda s: s.data_ptr())
    if first.data_ptr() + first.nbytes() <= second.data_ptr():
        return False
    tensors = (t.view(torch.int16) if t.dtype == torch.bfloat16 else t for t in (x.data, y.data))
    return np.shares_memory(*(t.numpy(force=True) for t in tensors))


def take_view(x: Any, traced_base: Any) -> Any:
    """A copy of the elements of `traced_base` that `x` shows of its own base."""
    positions = torch.full((), x.storage_offset() - x._base.storage_offset())
    for size, stride in zip(x.shape, x.stride(), strict=True):
        positions = positions.unsqueeze(-1) + torch.arange(size) * stride
    view = traced_base.flatten().index_select(0, positions.flatten()).reshape(x.shape)
    # It may have been taken under `no_grad`.
    return view.detach() if x._base.requires_grad and x.grad_fn is None else view


class StandIns:
    """Holds a traced tensor for each. Those that are not arguments become constants."""

    def __init__(self, mode: KeepDerivatives) -> None:
        self.mode = mode
        self.traced: dict[Any, Any] = {}
        # The user's tensor, its stand-in and its name.
        self.arguments: list[tuple[Any, Any, str]] = []
        self.others: list[tuple[Any, Any, str]] = []

    def add_argument(self, own: Any, traced: Any, name: str) -> None:
        self.traced.setdefault(own, traced)
        self.arguments.append((own, traced, name))

    def get(self, x: Any) -> Any:
        if x not in self.traced:
            self.traced[x] = self.make(x)
            self.others.append((x, self.traced[x], "a tensor that it holds"))
        return self.traced[x]

    def is_constant(self, x: Any) -> bool:
        """Whether `x` has the values that it would have at this point of any run."""
        is_argument = any(own is x or own is x._base for own, _, _ in self.arguments)
        return not is_argument and not self.mode.aliases.writes[get_storage(self.get(x))]

    def make(self, x: Any) -> Any:
        with torch._C.DisableTorchFunction(), _disable_current_modes():
            if is_fake(x) or x.layout != torch.strided or x.is_nested:
                raise ExportError("the model holds a tensor that is sparse, nested or fake")
            base = x._base
            is_view = any(base is own for own, _, _ in self.arguments)
            is_view = is_view and base.is_contiguous() and base.dtype == x.dtype
            with self.mode.below_autograd():
                values = x.data.resolve_conj().resolve_neg()
        if is_view:
            with self.mode.above_autograd(), torch._C.DisableTorchFunction():
                return take_view(x, self.traced[base])
        with self.mode.below_autograd():
            return torch.ops.aten.lift_fresh(values).requires_grad_(x.requires_grad)

    def refuse_earlier_graphs(self, steps: Iterable[Any]) -> None:
        """Only what was computed before the trace leads to the user's own parameters."""
        leaves = {getattr(step, "variable", None) for step in steps}
        names = {own: name for own, _, name in self.arguments}
        for step in get_steps(own for own, traced, _ in self.others if traced in leaves):
            if name := names.get(getattr(step, "variable", None)):
                raise ExportError(
                    f"the model holds a tensor that was computed from {name} before forward, "
                    "and its gradient would be lost; compute it inside forward, or detach it"
                )

    def refuse_shared_writes(self) -> None:
        """A trace holds the tensors apart, so none would see a write to another."""
        tensors: Sequence[tuple[Any, Any, str]] = [*self.arguments, *self.others]
        with torch._C.DisableTorchFunction(), _disable_current_modes():
            for x, traced, name in tensors:
                if not self.mode.aliases.writes[get_storage(traced)]:
                    continue
                for y, other, other_name in tensors:
                    if may_overlap(x) if other is traced else share_memory(x, y):
                        how = "among its elements" if other is traced else f"with {other_name}"
                        raise ExportError(
                            f"the model writes to {name}, which shares memory {how}; "
                            "take the view inside forward, or hold a clone"
                        )
