"""Runs a module under autograd, to refuse one whose gradient no trace can match."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet, ref

import torch
from program import ExportError
from torch.autograd.graph import saved_tensors_hooks
from torch.overrides import TorchFunctionMode

from .aliases import get_storage
from .operands import assigns_data, get_tensors, get_uncounted_writes, map_tensors


@dataclass(eq=False)
class Saved:
    """A tensor that autograd keeps for the backward pass. It lives as long as that needs it."""

    values: Any
    requires_grad: bool
    operand: Any  # A weak reference; None for the op's result, whose data autograd keeps apart.
    overwriter: str = ""


def get_version(x: Any) -> int:
    return 0 if x.is_inference() else int(x._version)


def warn_of_hook() -> None:
    # Whether a hook changes its gradient shows only by running it, and most only watch.
    warnings.warn("a hook on a gradient is not exported, and will not change it", stacklevel=2)


def copy(x: Any) -> Any:
    return x.detach().clone().requires_grad_(x.requires_grad) if x.is_leaf else x.clone()


class Rehearsal(TorchFunctionMode):  # type: ignore[misc, unused-ignore]
    """Runs on copies of the user's tensors, and finds the writes that autograd does not record."""

    def __init__(self) -> None:
        super().__init__()
        self.copies: dict[Any, Any] = {}
        # These are by storage.
        self.made: set[Any] = {None}
        self.written: set[Any] = set()
        self.saved: dict[Any, WeakSet[Saved]] = defaultdict(WeakSet)

    def protect(self, x: Any) -> Any:
        """`x` if the run has made it, and otherwise always the same copy of it."""
        if x not in self.copies and get_storage(x) not in self.made:
            if x._backward_hooks:
                warn_of_hook()
            self.copies[x] = copy(x)
            self.made.add(get_storage(self.copies[x]))
        return self.copies.get(x, x)

    def note_assignment(self, x: Any, data: Any) -> None:
        if x.requires_grad and (x.shape, x.dtype) != (data.shape, data.dtype):
            raise ExportError("new data changes the shape or the type of a tensor with a gradient")
        for saved in self.saved[get_storage(x)]:
            if saved.operand and saved.operand() is x:
                saved.overwriter = "an assignment to .data"

    def note_write(self, x: Any, name: str, versions: dict[Saved, int]) -> None:
        """`versions` are those that the saved tensors had before."""
        self.written.add(get_storage(x))
        is_recorded = x.requires_grad and torch.is_grad_enabled()
        for saved in self.saved[get_storage(x)]:
            # `.data` counts its writes apart, so autograd would not even complain.
            is_hidden = get_version(saved.values) == versions[saved]
            if is_hidden or (saved.requires_grad and not is_recorded):
                saved.overwriter = f"{name}()"

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        args, kwargs = map_tensors(self.protect, (args, kwargs or {}))
        if function is torch.Tensor.register_hook:
            warn_of_hook()
        # `torch.func` allows no hooks.
        if torch._C._are_functorch_transforms_active():
            return self.note_results(function(*args, **kwargs))
        if assigns_data(function, args):
            self.note_assignment(*args)
        operands = {x: get_version(x) for x in get_tensors((args, kwargs))}
        versions = {s: get_version(s.values) for x in operands for s in self.saved[get_storage(x)]}
        packed = []

        def pack(x: Any) -> Saved:
            packed.append(Saved(x.detach(), x.requires_grad, ref(x)))
            return packed[-1]

        with saved_tensors_hooks(pack, lambda saved: saved.values):
            result = function(*args, **kwargs)
        self.written.update(map(get_storage, get_uncounted_writes(function.__name__, args)))
        for x, version in operands.items():
            if get_version(x) != version:
                self.note_write(x, function.__name__, versions)
        while packed:
            saved = packed.pop()
            if any(x is saved.operand() and x.grad_fn for x in get_tensors(result)):
                saved.operand = None
            self.saved[get_storage(saved.values)].add(saved)
        return self.note_results(result)

    def note_results(self, result: Any) -> Any:
        self.made.update(map(get_storage, get_tensors(result)))
        return result


def refuse_custom_functions(results: Sequence[Any]) -> None:
    pending, seen = [x.grad_fn for x in results], {None}
    while pending:
        if (node := pending.pop()) in seen:
            continue
        if isinstance(node, torch.autograd.function.BackwardCFunction):
            raise ExportError(f"the custom gradient {node.name()} would be lost")
        seen.add(node)
        pending += [source for source, _ in node.next_functions]


def rehearse(run: Callable[[list[Any]], list[Any]], arguments: Sequence[Any]) -> list[Any]:
    """`run` takes `arguments` to results. Gives the user's other tensors that it writes to."""
    rehearsal = Rehearsal()
    copies = list(map(rehearsal.protect, arguments))
    with rehearsal:
        results = run(copies)
    refuse_custom_functions(results)
    for sharing in rehearsal.saved.values():
        for saved in sharing:
            if saved.overwriter:
                raise ExportError(
                    f"{saved.overwriter} changes a tensor that an earlier op's gradient needs, "
                    "and autograd does not record it; change a clone instead"
                )
    written = rehearsal.written - set(map(get_storage, copies))
    return [x for x, copy in rehearsal.copies.items() if get_storage(copy) in written]
