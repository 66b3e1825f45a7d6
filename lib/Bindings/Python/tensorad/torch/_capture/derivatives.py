"""Makes explicit, op by op, what only autograd sees and a trace would drop.

The model runs under PyTorch's real autograd, so its own calls of `autograd.grad` and `torch.func`
leave their ops in the trace. This mode lies below all of that, and above functionalization.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch._C import DispatchKey, DispatchKeySet
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.overrides import _get_current_function_mode_stack
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode_stack

from tensorad.export.program import ExportError
from tensorad.torch._lowering.locations import Place, format_trace

from .aliases import Aliases
from .backward_ops import differentiate, get_reading
from .callers import get_running_place
from .graphs import CHECKPOINTS, Recording, Region
from .operands import get_storage, get_tensors, has_tangents, is_traced, map_tensors
from .saved import UnrecordedWrites

aten = torch.ops.aten
PASSED = {*FunctionalTensor.metadata_fns, aten.lift_fresh.default}
AUTOGRAD = (
    DispatchKeySet(DispatchKey.AutogradFunctionality)
    | DispatchKeySet(DispatchKey.AutogradOther)
    | DispatchKeySet(DispatchKey.ADInplaceOrView)
    | DispatchKeySet(DispatchKey.AutocastCPU)
)


@dataclass(frozen=True)
class Effects:
    written: tuple[tuple[int, str], ...]  # The arguments' positions and names.
    is_view: bool
    # Whether what it writes are running statistics or noise, which get no derivative.
    writes_statistics: bool

    def get_written(self, args: Any, kwargs: Any) -> list[Any]:
        return get_tensors(
            [args[i] if i < len(args) else kwargs.get(name) for i, name in self.written]
        )


@cache
def get_effects(op: Any) -> Effects:
    aliased = [(i, x) for i, x in enumerate(op._schema.arguments) if x.alias_info]
    written = tuple((i, x.name) for i, x in aliased if x.alias_info.is_write)
    writes_statistics = "batch_norm" in op.__name__ or op is aten.rrelu_with_noise.default
    return Effects(written, len(aliased) > len(written), writes_statistics)


class KeepDerivatives(TorchDispatchMode):  # type: ignore[misc, unused-ignore]
    """Traces each op with the derivative that autograd gives it."""

    def __init__(self) -> None:
        super().__init__()
        self.recording, self.aliases = Recording(), Aliases()
        self.unrecorded = UnrecordedWrites()
        self.keys = (
            torch._C._dispatch_tls_local_include_set(),
            torch._C._dispatch_tls_local_exclude_set(),
        )
        self.is_bypassed = False

        # The arguments that require a gradient, unless the model freezes them.
        self.trained: set[Any] = set()
        # Results of `detach` that have not been used. They are still plain views.
        self.detached: set[Any] = set()
        # The tensor that has the values and the derivative of one that the model holds.
        self.rebound: dict[Any, Any] = {}
        # The same for the results of custom functions, by their node and their number in it.
        self.custom_results: dict[tuple[Any, int], Any] = {}

        # The storages that each open region has made, and so may write.
        self.regions: list[set[Any]] = []
        self.checkpoints: tuple[object, ...] = ()
        self.annotated = self.recording.get_last()
        # In a graph of Dynamo's, the running node says where the user's line is.
        self.place: Place | None = None

        # These are set by the parts of a trace that lie above this one.
        self.function_mode: Any = None
        self.lift: Callable[[Any], Any] = lambda x: x
        self.before_op: Callable[[], None] = lambda: None
        self.after_op: Callable[[Any, Any, Any, Any], None] = lambda *_: None
        self.is_unfinished: Callable[[Any], bool] = lambda _: False

    @contextmanager
    def below_autograd(self) -> Iterator[None]:
        """Ops go into the graph as they are, from wherever this is entered."""
        outer, self.is_bypassed = self.is_bypassed, True
        try:
            with (
                torch._C._ForceDispatchKeyGuard(self.keys[0], self.keys[1] | AUTOGRAD),
                torch._C.DisableTorchFunction(),
            ):
                yield
        finally:
            self.is_bypassed = outer

    @contextmanager
    def above_autograd(self) -> Iterator[None]:
        """Ops run as at the start of the trace, from wherever this is entered."""
        outer, self.is_bypassed = self.is_bypassed, False
        with ExitStack() as stack:
            stack.callback(setattr, self, "is_bypassed", outer)
            stack.enter_context(torch._C._ForceDispatchKeyGuard(*self.keys))
            stack.enter_context(torch._C._EnableTorchFunction())
            stack.enter_context(enable_python_dispatcher())
            stack.enter_context(torch.enable_grad())
            if self not in _get_current_dispatch_mode_stack():
                stack.enter_context(self)
            if self.function_mode not in _get_current_function_mode_stack():
                stack.enter_context(self.function_mode)
            yield

    @contextmanager
    def region(self) -> Iterator[Region]:
        self.annotate()
        outer, self.checkpoints = self.checkpoints, ()
        self.regions.append(set())
        try:
            with Region(self.recording) as region:
                yield region
        finally:
            self.annotate()
            self.regions.pop()
            self.checkpoints = outer

    @contextmanager
    def checkpoint(self) -> Iterator[None]:
        self.before_op()
        self.annotate()
        outer, self.checkpoints = self.checkpoints, (*self.checkpoints, object())
        try:
            yield
            self.before_op()
            self.annotate()
        finally:
            self.checkpoints = outer

    def get_place(self) -> Place | None:
        return self.place or get_running_place()

    def annotate(self, place: Place | None = None) -> None:
        """Gives the nodes that are new the user's line, and the checkpoints that they are in."""
        if nodes := self.recording.get_nodes_after(self.annotated):
            self.annotated, place = nodes[-1], place or self.get_place()
            text = place and format_trace(place)
            for node in nodes:
                node.meta["stack_trace"], node.meta[CHECKPOINTS] = text, self.checkpoints

    def adopt(self, tensors: list[Any], is_active: bool) -> None:
        """Takes note of tensors with new storage."""
        if is_active:
            self.aliases.activate(tensors)
        if self.regions:
            self.regions[-1].update(map(get_storage, tensors))

    def get_holder(self, x: Any) -> Any:
        """The traced tensor that shares the memory of `x`, whatever its derivative."""
        x = x if is_traced(x) else self.lift(x)
        return self.rebound.get(x, x)

    def read(self, x: Any) -> Any:
        """The traced tensor that has the present values and derivative of `x`."""
        if x in self.detached and x not in self.rebound:
            # Autograd detaches a result in order to save it, and gives it its history back.
            if x.grad_fn is None:
                self.aliases.pull(x)
                self.rebound[x] = self.aliases.cut(x)
            elif (result := self.custom_results.get((x.grad_fn, x.output_nr))) is not None:
                self.rebound[x] = result
        self.aliases.pull(holder := self.get_holder(x))
        return holder

    def has_gradient(self, x: Any) -> bool:
        """Whether an op that runs now passes a derivative on to `x`."""
        return torch.is_grad_enabled() and (x.requires_grad or x not in self.trained)

    def get_value(self, x: Any) -> Any:
        """What an op that only reads `x` would take."""
        return self.read(x) if self.has_gradient(x) else self.aliases.detach(self.read(x))

    def check_write(self, x: Any) -> None:
        if self.regions and self.aliases.get_root(x) not in self.regions[-1]:
            raise ExportError(
                "the body of a branch, a loop or a derivative rule writes to a tensor from "
                "outside; write to a clone"
            )

    def run(self, op: Any, args: Any, kwargs: Any) -> Any:
        effects, aliases = get_effects(op), self.aliases
        written = effects.get_written(args, kwargs)
        if torch.Tag.inplace_view in op.tags:
            if (holder := self.read(args[0])) is not args[0]:
                op(holder, *args[1:], **kwargs)
            return op(*args, **kwargs)
        operands: dict[Any, Any] = {}

        def convert(x: Any) -> Any:
            if x not in operands:
                value, is_written = self.read(x), any(x is y for y in written)
                if op is aten._local_scalar_dense.default:
                    value = aliases.detach(value)
                elif not self.has_gradient(x) and aliases.is_active(value):
                    is_shared = is_written or effects.is_view
                    value = aliases.cut(value) if is_shared else aliases.detach(value)
                operands[x] = value
            return operands[x]

        args, kwargs = map_tensors(convert, (args, kwargs))
        for x in written:
            self.check_write(operands[x])
        reading = get_reading(op)
        result = differentiate(self.recording, reading, *args) if reading else op(*args, **kwargs)
        is_active = any(map(aliases.is_active, operands.values()))
        if not effects.is_view:
            targets = [operands[x] for x in written]
            self.adopt([y for y in get_tensors(result) if y not in set(targets)], is_active)
            if is_active and effects.writes_statistics:
                for y in targets:
                    aliases.assign(y, torch.ops.tensorad.detach(y))
            elif is_active:
                aliases.activate(targets)
        for x in written:
            if not effects.writes_statistics and not (torch.is_grad_enabled() and x.requires_grad):
                name = f"{op.overloadpacket.__name__}()"
                self.unrecorded.add(aliases.get_root(operands[x]), name, self.get_place())
            aliases.push(operands[x])
        # An op that returns its operand returns the model's own tensor.
        given = {operands[x]: x for x in written}
        return map_tensors(lambda y: given.get(y, y), result) if written else result

    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if self.is_bypassed or op in PASSED:
            return op(*args, **kwargs or {})
        with torch._C.DisableTorchFunction():
            if op is aten.detach.default:
                result = aten.alias(self.get_holder(args[0]))
                if has_tangents(result):
                    self.detached.add(result)
            else:
                # Autograd takes views of its own while it finishes a custom function.
                if not get_effects(op).is_view or self.is_unfinished(args[0]):
                    self.before_op()
                result = self.run(op, args, kwargs or {})
                self.after_op(op, args, kwargs or {}, result)
            self.annotate()
        return result
