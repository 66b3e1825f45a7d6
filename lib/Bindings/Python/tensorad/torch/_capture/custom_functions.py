"""Gives the results of an `autograd.Function` the derivatives that its own methods define.

Its `forward` is traced as any code under `no_grad`. Its `backward` and `jvp` are then traced as
regions, which close over what the context holds. So a saved operand or result has its derivative
at the next order and any other saved tensor has none, as in PyTorch.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial, wraps
from threading import get_ident
from typing import Any
from unittest.mock import patch

import torch
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.autograd import Function
from torch.autograd.function import BackwardCFunction

from tensorad.export.program import ExportError
from tensorad.torch._lowering import higher_order

from .callers import explain, make_error
from .control_flow import Opaque
from .derivatives import KeepDerivatives
from .graphs import Region, make_all, make_like, make_strided_like
from .operands import has_tangents

# A `backward` that applies a Function needs that one's for the next order, and so on without end.
ORDERS = 4


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def refuse(operands: Iterable[Any], reason: str) -> Any:
    """A zero, whose derivative by any of `operands` is an error."""
    sums = [(x.abs() if x.is_complex() else x).sum().float() for x in operands]
    return torch.ops.tensorad.refuse(torch.stack(sums).sum(), reason)


class Context:
    """What a rule gets in place of PyTorch's context, which saves nothing without a graph."""

    def __init__(self, real: Any, saved: Sequence[Any], needs: Sequence[bool]) -> None:
        self._real, self.needs_input_grad = real, tuple(needs)
        self.saved_tensors = self.saved_variables = tuple(saved)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


class Application:
    """One call of `apply`."""

    def __init__(self, mode: KeepDerivatives, context: Any, arguments: Sequence[Any]) -> None:
        self.mode, self.context, self.function = mode, context, context._forward_cls
        self.name, self.place = self.function.__name__, mode.get_place()
        self.arguments = [
            mode.function_mode.convert(x) if has_tangents(x) else x for x in arguments
        ]
        self.results: tuple[Any, ...] = ()
        # By position, the arguments that may have a derivative, as they were before `forward`.
        self.operands: dict[int, Any] = {}
        with torch.enable_grad(), mode.below_autograd():
            for i, x in enumerate(self.arguments):
                if has_tangents(x) and mode.aliases.is_active(value := mode.get_value(x)):
                    self.operands[i] = FunctionalTensor.to_functional(value.from_functional())

        self.calls: dict[str, Sequence[Any]] = {}
        for name in (
            "save_for_backward",
            "save_for_forward",
            "mark_dirty",
            "mark_non_differentiable",
        ):
            self.calls[name] = ()
            setattr(context, name, partial(self.note_call, name))

    def note_call(self, name: str, *tensors: Any) -> None:
        self.calls[name] = tensors
        getattr(type(self.context), name)(self.context, *tensors)

    def was_given(self, name: str, x: Any) -> bool:
        return any(x is y for y in self.calls[name])

    def keep_results(self, results: Any, versions: Sequence[Any]) -> Any:
        """For an argument that comes back, PyTorch would give a view that is out of sight here."""

        def convert(y: Any) -> Any:
            pairs = zip(self.arguments, versions, strict=True)
            is_unchanged = has_tangents(y) and any(x is y and y._version == v for x, v in pairs)
            return y.view_as(y) if is_unchanged and not self.was_given("mark_dirty", y) else y

        self.results = tuple(map(convert, as_tuple(results)))
        return self.results if isinstance(results, tuple) else self.results[0]

    @contextmanager
    def trace_rule(
        self, outputs: Sequence[Any], likes: Sequence[Any]
    ) -> Iterator[tuple[Region, list[Any]]]:
        """A region that takes the `outputs`, and then a derivative for each of `likes`."""
        mode = self.mode
        before = {y: mode.rebound.get(y, y) for y in outputs}
        try:
            with mode.above_autograd(), mode.region() as region:
                with mode.below_autograd():
                    for y in outputs:
                        mode.rebound[y] = region.add_parameter(partial(make_strided_like, y))
                        mode.aliases.activate([mode.rebound[y]])
                    seeds = [region.add_parameter(partial(make_like, x)) for x in likes]
                    mode.adopt(seeds, True)
                # A rule may write to its seeds, which it could not if they were leaves.
                yield region, [x.requires_grad_().clone() for x in seeds]
        finally:
            mode.rebound |= before

    def finish_rule(
        self, region: Region, results: Sequence[Any], likes: Sequence[Any], guard: Any = None
    ) -> None:
        def conform(y: Any, like: Any) -> Any:
            y = y if like.is_complex() or not y.is_complex() else y.real
            return y.sum_to_size(like.shape).to(like.dtype)

        mode = self.mode
        results = [y if y is None else conform(y, x) for y, x in zip(results, likes, strict=True)]
        mode.before_op()
        with mode.below_autograd():
            for y in results:
                if y is not None:
                    y = mode.read(y) if guard is None else mode.read(y) - guard.to(y.dtype)
                region.results.append(y if y is None else mode.recording.get_node(y))

    def trace_backward(
        self, outputs: Sequence[Any], needs: Sequence[bool]
    ) -> tuple[Region, list[int]]:
        """Also gives the operands whose gradients PyTorch would not ask for, and that get none."""
        backward = self.function.vjp if overrides(self.function, "vjp") else self.function.backward
        with self.trace_rule(outputs, outputs) as (region, seeds):
            # It may reuse their memory, as fused losses do.
            saved = [x if x is None else x.clone() for x in self.calls["save_for_backward"]]
            context = Context(self.context, saved, needs)
            given = dict(zip(outputs, seeds, strict=True))
            cotangents = [
                given.get(y, torch.zeros_like(y)) if torch.is_tensor(y) else None
                for y in self.results
            ]
            is_boxed = getattr(self.function, "boxed_grads_call", False)
            returned = backward(context, cotangents) if is_boxed else backward(context, *cotangents)
            returned = tuple(returned) if isinstance(returned, list) else as_tuple(returned)
            if len(returned) < len(self.arguments):
                raise ExportError(f"it returns {len(returned)} of {len(self.arguments)} gradients")
            gradients = [returned[i] for i in self.operands]
            guard = None
            if any(map(is_differentiable_once, gradients)):
                with self.mode.below_autograd():
                    sources = [*self.operands.values(), *map(self.mode.read, seeds)]
                    guard = refuse(sources, f"{self.name} is once_differentiable")
                self.mode.annotate(self.place)
            self.finish_rule(region, gradients, list(self.operands.values()), guard)
        real_needs = self.context.needs_input_grad
        return region, [i for i in self.operands if returned[i] is None and not real_needs[i]]

    def trace_jvp(self, outputs: Sequence[Any]) -> Region:
        context = Context(self.context, self.calls["save_for_forward"], self.get_needs())
        with self.trace_rule(outputs, list(self.operands.values())) as (region, seeds):
            given = dict(zip(self.operands, seeds, strict=True))
            tangents = [
                given.get(i, torch.zeros_like(x)) if torch.is_tensor(x) else None
                for i, x in enumerate(self.arguments)
            ]
            returned = zip(
                self.results, as_tuple(self.function.jvp(context, *tangents)), strict=True
            )
            by_result = {y: tangent for y, tangent in returned if torch.is_tensor(y)}
            self.finish_rule(region, [by_result[y] for y in outputs], outputs)
        return region

    def get_needs(self) -> tuple[bool, ...]:
        return tuple(i in self.operands for i in range(len(self.arguments)))

    def rebind(self, y: Any, result: Any) -> None:
        """Gives `y` the derivative of `result`, which has its values."""
        mode = self.mode
        if self.was_given("mark_dirty", y):
            mode.aliases.assign(holder := mode.read(y), result)
            mode.aliases.activate([holder])
            mode.aliases.push(holder)
        else:
            mode.aliases.activate([result])
            mode.rebound[y] = mode.aliases.link(mode.read(y), result)
            mode.custom_results[self.context, y.output_nr] = result


def overrides(function: Any, method: str) -> bool:
    return getattr(function, method) is not getattr(Function, method)


def is_differentiable_once(gradient: Any) -> bool:
    step = getattr(gradient, "grad_fn", None)
    return step is not None and bool(step.name() == "torch::autograd::Error")


class CustomFunctions:
    """Watches each `apply`, which is C++ that no mode sees."""

    def __init__(self, mode: KeepDerivatives, any_order: bool) -> None:
        self.mode = mode
        self.orders_left = ORDERS if any_order else 1
        self.is_in_forward = False
        self.unfinished: Application | None = None
        # Why a node of autograd's graph has no rule.
        self.failures: dict[Any, ExportError] = {}

    def wrap_forward(self, context: Any, unpatch: Callable[[], None]) -> Any:
        forward = context._forward_cls.forward

        @wraps(forward)
        def traced_forward(*args: Any, **kwargs: Any) -> Any:
            unpatch()
            arguments = [x for x in (*args, *kwargs.values()) if x is not context]
            application = Application(self.mode, context, arguments)
            versions = [has_tangents(x) and x._version for x in application.arguments]
            self.is_in_forward = True
            try:
                with self.mode.unrecorded.before_last_step():
                    results = application.keep_results(forward(*args, **kwargs), versions)
            finally:
                self.is_in_forward = False
            self.unfinished = application
            return results

        return staticmethod(traced_forward)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """`apply` makes a context, and only then looks up `forward`."""
        thread = get_ident()

        def start(context: Any) -> None:
            if get_ident() != thread or context._forward_cls is Opaque:
                return
            self.finish()
            # A transform of `torch.func` applies the Function again, to what its tensors hold.
            is_wrapped = torch._C._are_functorch_transforms_active()
            if torch.is_grad_enabled() and not is_wrapped and not self.is_in_forward:
                forward = self.wrap_forward(context, pending.close)
                pending.enter_context(patch.object(context._forward_cls, "forward", forward))

        with ExitStack() as pending, patch.object(BackwardCFunction, "__init__", start):
            yield

    def is_unfinished(self, x: Any) -> bool:
        return any(x is y for y in self.unfinished.results) if self.unfinished else False

    def finish_if_returned(self) -> None:
        # Forward mode is off until `setup_context` has run.
        if self.unfinished and torch._C._is_fwd_grad_enabled():
            self.finish()

    def trace_backward(self, call: Application, outputs: list[Any]) -> tuple[Region, list[int]]:
        if not self.orders_left:
            raise ExportError(f"its rules were exported to order {ORDERS}")
        if call.name == "BackwardHookFunction":
            raise ExportError("a module's backward hook would be lost")
        self.orders_left -= 1
        try:
            try:
                return call.trace_backward(outputs, call.get_needs())
            except Exception:
                # `forward` may have saved only what the gradients that PyTorch asks for need.
                if call.get_needs() == (needs := tuple(call.context.needs_input_grad)):
                    raise
                self.unfinished = None
                return call.trace_backward(outputs, needs)
        finally:
            self.orders_left += 1

    def finish(self) -> None:
        call, self.unfinished = self.unfinished, None
        if call:
            self.add_rules(call)

    def add_rules(self, call: Application) -> None:
        mode = self.mode
        floats = list(dict.fromkeys(filter(has_tangents, call.results)))
        outputs = [y for y in floats if not call.was_given("mark_non_differentiable", y)]
        with mode.below_autograd():
            # `forward` may have turned gradients on for itself.
            for y in floats:
                if not call.was_given("mark_dirty", y) and mode.aliases.is_active(mode.read(y)):
                    mode.rebound[y] = mode.aliases.cut(mode.read(y))
        if not outputs or not call.operands:
            return

        backward = jvp = None
        unknown, reason = list(call.operands), f"{call.name} gives no gradient for this argument"
        try:
            backward, unknown = self.trace_backward(call, outputs)
        except Exception as error:
            self.unfinished, failure = None, explain(error, mode.place)
            reason = f"cannot export the backward of {call.name}: {failure}"
            self.failures[call.context] = make_error(reason, call.place)
        if overrides(call.function, "jvp") and self.orders_left:
            self.orders_left -= 1
            try:
                jvp = call.trace_jvp(outputs)
            except Exception:
                self.unfinished = None  # Forward mode then transposes `backward`.
            finally:
                self.orders_left += 1
        if jvp and not overrides(call.function, "backward") and not overrides(call.function, "vjp"):
            unknown = []
            del self.failures[call.context]

        with torch.no_grad(), mode.below_autograd():
            results = [mode.aliases.detach(mode.read(y)) for y in outputs]
            if rules := [rule for rule in (backward, jvp) if rule]:
                subgraphs, captured = mode.recording.outline(*rules)
                nodes = (
                    list(map(mode.recording.get_node, x)) for x in (call.operands.values(), results)
                )
                args = backward and subgraphs[0], jvp and subgraphs[-1], *nodes, captured
                make = partial(make_all, make_strided_like, outputs)
                results = mode.recording.emit(higher_order.custom_rule, args, make)
            if unknown:
                zero = refuse((call.operands[i] for i in unknown), reason)
                results = [y - zero.to(y.dtype) for y in results]
            for y, result in zip(outputs, results, strict=True):
                call.rebind(y, result)
        mode.annotate(call.place)

    def refuse_failures(self, steps: Iterable[Any]) -> None:
        """A rule that failed is an error now if the results' gradient passes it."""
        for step in steps:
            if step in self.failures:
                raise self.failures[step]
