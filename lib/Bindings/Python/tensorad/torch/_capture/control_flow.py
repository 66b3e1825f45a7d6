"""PyTorch's higher-order ops, such as `torch.cond`, and its checkpoints."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import get_ident
from typing import Any
from unittest.mock import patch

import torch
import torch.utils.checkpoint
from torch.fx import GraphModule
from torch.overrides import _pop_mode_temporarily
from torch.utils._pytree import tree_flatten, tree_unflatten

from tensorad.export.program import ExportError
from tensorad.torch._lowering import higher_order

from .derivatives import KeepDerivatives
from .dynamo import run_graph
from .graphs import make_all, make_like
from .operands import get_tensors, has_tangents


class Opaque(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """Gives the results of a loop or a branch a history, which leads to what the body used."""

    @staticmethod
    def forward(_: Any, results: list[Any], *used: Any) -> tuple[Any, ...]:
        return tuple(results)

    @staticmethod
    def backward(*_: Any) -> Any:
        raise ExportError("autograd inside the model cannot pass torch.cond, while_loop or scan")


class Body:
    """A function, traced once on tensors that stand for any values."""

    def __init__(self, mode: KeepDerivatives, function: Any, likes: Sequence[Any]) -> None:
        mode.before_op()
        with mode.region() as self.region:
            with mode.below_autograd():
                parameters = [self.region.add_parameter(partial(make_like, x)) for x in likes]
                mode.aliases.activate(parameters)
            for x in filter(has_tangents, parameters):
                x.requires_grad_(torch.is_grad_enabled())
            leaves, self.structure = tree_flatten(function(*parameters))
            self.is_none = [x is None for x in leaves]
            self.results = [to_tensor(x) for x in leaves if x is not None]
            self.region.results = get_nodes(mode, self.results)

    def rebuild(self, tensors: Sequence[Any]) -> Any:
        """`tensors` in the structure of the function's results."""
        rest = iter(tensors)
        return tree_unflatten([None if x else next(rest) for x in self.is_none], self.structure)


def to_tensor(x: Any) -> Any:
    if torch.is_tensor(x):
        return x
    kinds = {torch.bool: bool | torch.SymBool, torch.int64: int | torch.SymInt}
    dtype = next((dtype for dtype, kind in kinds.items() if isinstance(x, kind)), None)
    return torch.scalar_tensor(x, dtype=dtype)


def get_nodes(mode: KeepDerivatives, tensors: Sequence[Any]) -> list[Any]:
    mode.before_op()
    with mode.below_autograd():
        return [mode.recording.get_node(mode.get_value(x)) for x in tensors]


def bind(mode: KeepDerivatives, function: Any, *last: Any) -> Callable[..., Any]:
    """`function`, with its `last` arguments given."""
    if isinstance(function, GraphModule):
        function = partial(run_graph, mode, function)
    return lambda *first: function(*first, *last)


def check_alike(first: Sequence[Any], second: Sequence[Any], message: str) -> None:
    if [(x.shape, x.dtype) for x in first] != [(x.shape, x.dtype) for x in second]:
        raise ExportError(f"{message} in number, shape or type")


def finish(
    mode: KeepDerivatives,
    target: Any,
    args: tuple[Any, ...],
    make: Callable[[], list[Any]],
    used: Sequence[Any],
) -> list[Any]:
    with mode.below_autograd():
        results = mode.recording.emit(target, args, make)
        mode.adopt(results, torch.is_grad_enabled())
    mode.annotate()
    return list(Opaque.apply(results, *used))


def outline(mode: KeepDerivatives, *bodies: Body) -> tuple[list[GraphModule], list[Any]]:
    return mode.recording.outline(*(body.region for body in bodies))


def cond(mode: KeepDerivatives, condition: Any, then: Any, otherwise: Any, operands: Any) -> Any:
    if isinstance(condition, bool):
        return bind(mode, then if condition else otherwise, *operands)()
    first, second = (Body(mode, bind(mode, f, *operands), ()) for f in (then, otherwise))
    check_alike(first.results, second.results, "the results of torch.cond's branches differ")
    subgraphs, captured = outline(mode, first, second)
    args = *get_nodes(mode, [to_tensor(condition)]), *subgraphs, captured
    used = [*first.results, *second.results]
    make = partial(make_all, make_like, first.results)
    return first.rebuild(finish(mode, higher_order.cond, args, make, used))


def while_loop(mode: KeepDerivatives, goes_on: Any, step: Any, initial: Any, rest: Any) -> Any:
    initial = list(map(to_tensor, initial))
    test, body = (Body(mode, bind(mode, f, *rest), initial) for f in (goes_on, step))
    check_alike(initial, body.results, "while_loop's body changes the carried values")
    subgraphs, captured = outline(mode, test, body)
    args = *subgraphs, get_nodes(mode, initial), captured
    make = partial(make_all, make_like, initial)
    return body.rebuild(finish(mode, higher_order.while_loop, args, make, initial + body.results))


def scan(mode: KeepDerivatives, step: Any, initial: Any, sequences: Any, rest: Any) -> Any:
    count = len(initial)
    rows = [x.new_empty(x.shape[1:]) for x in sequences]
    body = Body(mode, bind(mode, step, *rest), [*initial, *rows])
    check_alike(initial, body.results[:count], "scan's body changes the carried values")
    subgraphs, captured = outline(mode, body)
    args = *subgraphs, get_nodes(mode, initial), get_nodes(mode, sequences), captured

    def make() -> list[Any]:
        stacked = [make_like(x, sequences[0].shape[0]) for x in body.results[count:]]
        return [*map(make_like, initial), *stacked]

    used = [*initial, *sequences, *body.results]
    return body.rebuild(finish(mode, higher_order.scan, args, make, used))


def call_higher_order(mode: KeepDerivatives, op: Any, args: Any, kwargs: Any) -> Any:
    """The caller has put back the `TorchFunctionMode`, since these run the user's code."""
    name = op.name()
    if name == "custom_function_call":
        with _pop_mode_temporarily():
            return op(*args, **kwargs)
    if name == "invoke_subgraph":
        return bind(mode, args[0], *args[2:])()
    if name == "hints_wrapper":
        return bind(mode, args[0], *args[1])()
    if name not in CONTROL_FLOW or any(kwargs.values()):
        raise ExportError(f"the higher-order op {name} is not supported")
    if torch._C._are_functorch_transforms_active():
        raise ExportError(f"{name} is not supported inside a transform of torch.func")
    return CONTROL_FLOW[name](mode, *args)


CONTROL_FLOW: dict[str, Callable[..., Any]] = {
    "cond": cond,
    "while_loop": while_loop,
    "scan": scan,
    "map_impl": lambda mode, step, sequences, rest: scan(mode, step, (), sequences, rest),
}


@contextmanager
def tracing_control_flow(mode: KeepDerivatives) -> Iterator[None]:
    """Replaces the parts of PyTorch that would compile a body, or run it again, in this thread."""
    module, thread = torch.utils.checkpoint, get_ident()

    def run_reentrant(function: Any, _: bool, *args: Any) -> Any:
        # PyTorch gives the parameters no gradient unless an argument requires one.
        has_gradient = torch.is_grad_enabled() and any(x.requires_grad for x in get_tensors(args))
        with mode.checkpoint(), torch.set_grad_enabled(has_gradient):
            return function(*args)

    def replace(owner: Any, name: str, function: Callable[..., Any]) -> Any:
        original = getattr(owner, name)

        def choose(*args: Any, **kwargs: Any) -> Any:
            return (function if get_ident() == thread else original)(*args, **kwargs)

        return patch.object(owner, name, choose)

    with ExitStack() as stack:
        for replacement in (
            replace(torch, "compile", lambda f=None, **_: f or (lambda f: f)),
            replace(module, "_checkpoint_hook", lambda *_, **__: mode.checkpoint()),
            replace(module.CheckpointFunction, "apply", run_reentrant),
        ):
            stack.enter_context(replacement)
        yield
