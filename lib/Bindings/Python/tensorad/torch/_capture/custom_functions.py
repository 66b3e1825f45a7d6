"""A trace has the `forward` of an `autograd.Function`, and not its `backward`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any
from unittest.mock import patch

import torch
from torch.autograd.function import BackwardCFunction, FunctionCtx

from tensorad.export.program import ExportError


def describe_loss(node_name: str) -> str:
    if node_name == "BackwardHookFunctionBackward":
        return "a module's backward hook would be lost"
    return f"the custom gradient {node_name} would be lost"


def get_nodes(results: list[Any]) -> Iterator[Any]:
    """The nodes of autograd's graph that the gradient of `results` passes."""
    pending, seen = [x.grad_fn for x in results], {None}
    while pending:
        if (node := pending.pop()) not in seen:
            yield node
            seen.add(node)
            pending += [source for source, _ in node.next_functions]


def refuse_custom_functions(results: list[Any]) -> None:
    for node in get_nodes(results):
        if isinstance(node, BackwardCFunction):
            raise ExportError(describe_loss(node.name()))


def is_float(x: Any) -> bool:
    return torch.is_tensor(x) and bool(x.is_floating_point())


@contextmanager
def guarding_custom_functions(
    make_guard: Callable[[list[Any], str], Callable[[Any], Any]],
) -> Iterator[None]:
    """Passes each differentiable result of one through `make_guard(operands, reason)`."""
    constants: list[Any] = []
    guarded: list[Any] = []
    mark_non_differentiable = FunctionCtx.mark_non_differentiable

    def mark(context: Any, *results: Any) -> None:
        constants.extend(results)
        # `setup_context` comes after `forward`, and so after the guard.
        for y in results:
            if any(y is other for other in guarded):
                y.detach_()
        mark_non_differentiable(context, *results)

    def start_call(context: Any) -> None:
        if not torch.is_grad_enabled() or torch._C._are_functorch_transforms_active():
            return
        function, reason = context._forward_cls, describe_loss(type(context).__name__)
        forward = function.forward

        @wraps(forward)
        def guarded_forward(*args: Any, **kwargs: Any) -> Any:
            pending.close()
            guard = make_guard(list(filter(is_float, (*args, *kwargs.values()))), reason)

            def convert(y: Any) -> Any:
                if is_float(y) and not any(y is constant for constant in constants):
                    guarded.append(y := guard(y))
                return y

            results = forward(*args, **kwargs)
            return tuple(map(convert, results)) if isinstance(results, tuple) else convert(results)

        pending.enter_context(patch.object(function, "forward", staticmethod(guarded_forward)))

    # `apply` is C++ that no mode sees. It makes a context, and only then looks up `forward`.
    with (
        ExitStack() as pending,
        patch.object(BackwardCFunction, "__init__", start_call),
        patch.object(FunctionCtx, "mark_non_differentiable", mark),
    ):
        yield
