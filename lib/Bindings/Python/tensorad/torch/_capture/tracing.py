"""Traces a callable to a functional graph of ATen ops, with what autograd sees made explicit."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
import torch._dynamo
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch._subclasses.functional_tensor import FunctionalTensor, FunctionalTensorMode
from torch.fx import GraphModule
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import ShapeEnv

from tensorad.export.program import ExportError
from tensorad.torch._decompositions import get_decompositions
from tensorad.torch._lowering.locations import get_location

from .branches import Branches
from .callers import explain, make_error
from .control_flow import tracing_control_flow
from .custom_functions import CustomFunctions
from .derivatives import KeepDerivatives
from .dynamo import run_graph
from .graphs import has_effect, outline_checkpoints, parameter
from .interception import Interception, describe
from .operands import get_storage, has_tangents, is_traced
from .saved import get_steps
from .sharing import StandIns


@dataclass
class Trace:
    # It has a placeholder for each input. It returns a tuple: the function's results, and then the
    # new values of the inputs at the positions `written`.
    graph: GraphModule
    written: list[int]


def get_fake_mode(inputs: Sequence[Any]) -> FakeTensorMode:
    context = torch._guards.TracingContext.try_get()
    modes = [context and context.fake_mode, *(getattr(x, "fake_mode", None) for x in inputs)]
    return next(filter(None, modes), None) or FakeTensorMode(shape_env=ShapeEnv())


def make_fake(x: Any, name: str, is_batch: bool, fake_mode: FakeTensorMode) -> Any:
    if x.layout != torch.strided or x.is_nested or x.is_quantized or x.device.type != "cpu":
        raise ExportError(f"{name} is not a dense tensor on the CPU")
    with fake_mode:
        if not is_batch:
            fake = torch.empty_strided(x.shape, x.stride(), dtype=x.dtype)
            # `as_strided` counts from the start of the storage.
            return fake.set_(fake.untyped_storage(), x.storage_offset(), x.shape, x.stride())
        # PyTorch would take a size of 0 or 1 for a constant.
        example, shapes = max(len(x), 2), fake_mode.shape_env
        source = torch._dynamo.source.LocalSource(name)
        dynamic = torch.fx.experimental.symbolic_shapes.DimDynamic.DYNAMIC
        size = shapes.create_symintnode(
            shapes.create_symbol(example, source, dynamic), hint=example
        )
        return torch.empty((size, *x.shape[1:]), dtype=x.dtype)


def to_list(x: Any) -> Any:
    if not x.dim():
        return x.item()
    length = x.shape[0]
    if isinstance(length, torch.SymInt) and length.node.hint is None:
        # As for the counts of `bincount(experts, minlength=n)`.
        least = length.node.shape_env.bound_sympy(length.node.expr).lower
        if least > 0:
            torch.ops.aten._assert_scalar(length == int(least), "a list has another length")
            length = int(least)
    return [to_list(x[i]) for i in range(length)]


@contextmanager
def choosing_traceable_code() -> Iterator[None]:
    """Turns off oneDNN's kernels, which have no lowering, and checks that read values."""
    with ExitStack() as stack:
        stack.callback(torch._C._set_mkldnn_enabled, torch._C._get_mkldnn_enabled())
        torch._C._set_mkldnn_enabled(False)
        stack.enter_context(patch.object(torch.distributions.Distribution, "_validate_args", False))
        stack.enter_context(torch._dynamo.config.patch(error_on_nested_fx_trace=False))
        # It would log each error of the model's, which becomes an ExportError.
        logger = logging.getLogger(FakeTensor.__module__)
        stack.enter_context(patch.object(logger, "disabled", True))
        # Its own methods reach under the wrapper, past every mode.
        stack.enter_context(patch.multiple(FunctionalTensor, tolist=to_list, __repr__=describe))
        # Our graphs keep a check such as `_linalg_check_errors` in its place without a token.
        stack.enter_context(patch("torch._higher_order_ops.effects.has_effects", lambda *_: False))
        yield


class Tracer:
    """Runs inside `make_fx` and functionalization."""

    def __init__(self, any_derivative: bool, is_batched: bool) -> None:
        self.any_derivative = any_derivative
        self.mode = mode = KeepDerivatives()
        self.branches = Branches(mode, is_batched)
        self.stand_ins = StandIns(mode)
        self.custom_functions = CustomFunctions(mode, any_derivative)
        mode.function_mode, mode.lift = (
            Interception(mode, self.stand_ins, any_derivative),
            self.stand_ins.get,
        )
        mode.before_op = self.custom_functions.finish_if_returned
        mode.is_unfinished = self.custom_functions.is_unfinished

    def add_argument(self, own: Any, fake: Any, name: str) -> Any:
        if not isinstance(fake, FakeTensor):
            return fake
        x = FunctionalTensor.to_functional(fake)
        if own.requires_grad:
            with torch.enable_grad():
                x = x.requires_grad_() if own.is_leaf else x.requires_grad_().clone()
            self.mode.trained.add(x)
        if own.requires_grad or self.any_derivative:
            self.mode.aliases.activate([x])
        x._is_param = isinstance(own, torch.nn.Parameter)
        self.stand_ins.add_argument(own, x, name)
        return x

    def is_written(self, x: Any) -> bool:
        if not is_traced(x):
            return False
        is_rebound = x in self.mode.rebound or x in self.mode.function_mode.replaced
        return is_rebound or bool(self.mode.aliases.writes[get_storage(x)])

    def run(self, function: Any, arguments: list[Any]) -> tuple[list[Any], list[int]]:
        """Gives the graph's results, and the positions of the arguments that were written."""
        mode, branches = self.mode, self.branches
        # Dynamo has broken its graph at each branch.
        following = nullcontext() if isinstance(function, GraphModule) else branches.following()
        if isinstance(function, GraphModule):
            function = partial(run_graph, mode, function)
        with (
            torch.set_grad_enabled(torch.is_grad_enabled()),
            self.custom_functions.watching(),
            tracing_control_flow(mode),
            following,
            mode,
            mode.function_mode,
        ):
            results = list(function(*arguments))
            branches.check_reads(results)
            self.custom_functions.finish()
        written = [i for i, x in enumerate(arguments) if self.is_written(x)]
        results += [arguments[i] for i in written]
        results = [mode.function_mode.convert(y) if torch.is_tensor(y) else y for y in results]

        steps = list(get_steps(filter(has_tangents, results)))
        self.custom_functions.refuse_failures(steps)
        self.stand_ins.refuse_earlier_graphs(steps)
        self.stand_ins.refuse_shared_writes()
        mode.unrecorded.check(steps, lambda x: mode.aliases.get_root(mode.get_holder(x)))

        with mode.below_autograd(), torch.enable_grad():
            values = [mode.get_value(y).from_functional() if is_traced(y) else y for y in results]
        mode.annotate()
        return values, written


def clean(module: GraphModule) -> None:
    module.graph.eliminate_dead_code(has_effect)
    for node in module.graph.find_nodes(op="call_function", target=parameter):
        reason = (
            "a tensor from the body of a branch, a loop or a derivative rule is used outside it"
        )
        raise make_error(reason, get_location(node))
    outline_checkpoints(module)


def trace(
    function: Callable[..., Sequence[Any]],
    inputs: Sequence[Any],
    *,
    names: Sequence[str] = (),
    batched: Sequence[int] = (),
    any_derivative: bool = False,
) -> Trace:
    """`function`, which may be a graph of Dynamo's, takes `inputs` to a flat sequence of results.

    The inputs are real or fake tensors, or numbers, which may be symbolic. The first size of those
    at the positions `batched` becomes symbolic. `names` are theirs in errors.

    The graph has PyTorch's first derivatives by the inputs that require a gradient, in the caller's
    grad mode. With `any_derivative`, it has those of any order by any input. It lies below
    autograd, so ops that are CompositeImplicitAutograd, such as `linear`, have been decomposed.
    Every failure is an ExportError.
    """
    names = names or [f"input{i}" for i in range(len(inputs))]
    written: list[int] = []

    def run(*fakes: Any) -> tuple[Any, ...]:
        with FunctionalTensorMode():
            tracer = Tracer(any_derivative, bool(batched))
            arguments = list(map(tracer.add_argument, inputs, fakes, names))
            results, written[:] = tracer.run(function, arguments)
        return tuple(results)

    has_grad, fake_mode = torch.is_grad_enabled(), get_fake_mode(inputs)
    try:
        with torch.inference_mode(False), torch.set_grad_enabled(has_grad):
            fakes = [
                make_fake(x, names[i], i in batched, fake_mode) if torch.is_tensor(x) else x
                for i, x in enumerate(inputs)
            ]
            with fake_mode, enable_python_dispatcher(), choosing_traceable_code():
                module = make_fx(run, get_decompositions())(*fakes)
        clean(module)
    except Exception as error:
        raise explain(error) from error
    return Trace(module, written)
