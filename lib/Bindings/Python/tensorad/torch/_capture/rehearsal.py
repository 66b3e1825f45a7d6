"""Runs a module under autograd, to refuse one whose gradient no trace can match."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet, ref

import torch
from torch.autograd.graph import saved_tensors_hooks
from torch.nn.parameter import is_lazy
from torch.overrides import TorchFunctionMode

from tensorad.export.program import ExportError

from .aliases import get_storage
from .callers import warn
from .custom_functions import get_nodes, refuse_custom_functions
from .operands import (
    DIFFERENTIATING,
    assigns_data,
    get_tensors,
    get_uncounted_writes,
    get_version,
    map_tensors,
)
from .questions import Answers, is_question
from .sharing import is_view_of, refuse_shared_write


@dataclass(eq=False)
class Saved:
    """A tensor that autograd keeps for the backward pass. It lives as long as that needs it."""

    values: Any
    requires_grad: bool
    operand: Any  # A weak reference; None for the op's result, whose data autograd keeps apart.
    overwriter: str = ""


def warn_of_hook(hook: Any = None) -> None:
    # Whether a hook changes its gradient shows only by running it, and most only watch.
    warn("a hook on a gradient is not exported, and will not change it", hook)


def copy(x: Any, keeps_graph: bool) -> Any:
    leaf = x.detach().clone().requires_grad_(x.requires_grad)
    return leaf if x.is_leaf else (x if keeps_graph else leaf).clone()


@dataclass
class Findings:
    """What a trace cannot find out for itself."""

    answers: Answers
    # These are tensors of the user's other than the arguments.
    written: list[Any]
    views: list[Any]


class Rehearsal(TorchFunctionMode):  # type: ignore[misc, unused-ignore]
    """Runs on copies of the user's tensors, and finds the writes that autograd does not record."""

    def __init__(self, arguments: Sequence[Any] = ()) -> None:
        super().__init__()
        self.arguments = arguments
        self.answers = Answers()
        self.copies: dict[Any, Any] = {}
        self.first_storages: dict[Any, Any] = {}  # Those of the copies, before any new `data`.
        # These are by storage.
        self.made: set[Any] = {None}
        self.written: set[Any] = set()
        self.saved: dict[Any, WeakSet[Saved]] = defaultdict(WeakSet)

    def protect(self, x: Any, is_input: bool = False) -> Any:
        """`x` if the run has made it, and otherwise always the same copy of it."""
        if x not in self.copies and get_storage(x) not in self.made:
            for hook in (x._backward_hooks or {}).values():
                warn_of_hook(hook)
            self.copies[x] = copy(x, not is_input and not self.is_view(x))
            self.first_storages[x] = get_storage(self.copies[x])
            self.made.add(self.first_storages[x])
        return self.copies.get(x, x)

    def is_view(self, x: Any) -> bool:
        """Whether the trace will take `x` from an argument."""
        return is_view_of(x, self.arguments) and not any(x is y for y in self.arguments)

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
        if any(map(is_lazy, get_tensors(args))):
            return function(*args, **kwargs or {})
        args, kwargs = map_tensors(self.protect, (args, kwargs or {}))
        if is_question(function, caller := sys._getframe(1)):
            self.answers.record(caller, function(*args))
        if function is torch.Tensor.register_hook:
            warn_of_hook()
        # `torch.func` allows no hooks.
        if torch._C._are_functorch_transforms_active():
            return self.note_results(function(*args, **kwargs))
        if function in DIFFERENTIATING and kwargs.get("create_graph"):
            refuse_custom_functions(get_tensors(args[0]))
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


def refuse_earlier_graphs(results: list[Any], state: dict[str, Any]) -> None:
    """Only what was computed before the run leads to the user's own parameters."""
    names = {id(x): name for name, x in state.items()}
    for node in get_nodes(results):
        if name := names.get(id(getattr(node, "variable", None))):
            raise ExportError(
                f"the model holds a tensor that was computed from {name} before forward, "
                "and its gradient would be lost; compute it inside forward, or detach it"
            )


def rehearse(
    run: Callable[[list[Any]], list[Any]], state: dict[str, Any], inputs: dict[str, Any]
) -> Findings:
    """`run` takes the values of `state` and `inputs` to results."""
    arguments = [*state.values(), *inputs.values()]
    rehearsal = Rehearsal(arguments)
    copies = [rehearsal.protect(x, i >= len(state)) for i, x in enumerate(arguments)]
    with rehearsal:
        results = run(copies)
    refuse_earlier_graphs(results, state)
    refuse_custom_functions(results)
    for sharing in rehearsal.saved.values():
        for saved in sharing:
            if saved.overwriter:
                raise ExportError(
                    f"{saved.overwriter} changes a tensor that an earlier op's gradient needs, "
                    "and autograd does not record it; change a clone instead"
                )
    others = [x for x in rehearsal.copies if not any(x is y for y in arguments)]
    names = [*state, *inputs, *["a tensor that it holds"] * len(others)]
    for i, x in enumerate(tensors := [*arguments, *others]):
        if rehearsal.first_storages.get(x) in rehearsal.written - {None}:
            refuse_shared_write(i, tensors, names)
    written = rehearsal.written - set(map(get_storage, copies))
    return Findings(
        rehearsal.answers,
        [x for x in others if get_storage(rehearsal.copies[x]) in written],
        list(filter(rehearsal.is_view, others)),
    )
