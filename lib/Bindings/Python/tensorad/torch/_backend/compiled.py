"""What runs in place of a graph of Dynamo's."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.fx import GraphModule, Node

from tensorad import CompileWarning
from tensorad.torch._capture.tracing import trace
from tensorad.torch._lowering import lower_graph

from .autograd import Differentiable, call, compile_text
from .draws import hoist_draws
from .eager_code import EagerCode
from .inputs import check_calls, find_inputs, is_float_input, make_fake
from .layout import Order, reorder_argument, reorder_result
from .refusal import describe, get_calls, get_name, refuse, warn_of_eager
from .rehearsal import Rehearsal
from .results import Results
from .writes import Write, writes_shared_memory


def permute(tensors: Sequence[Any], orders: Sequence[Order | None]) -> list[Any]:
    return [x.permute(order) if order else x for x, order in zip(tensors, orders, strict=True)]


def find_limit(module: GraphModule) -> str | None:
    """Why the graph has only first derivatives."""
    for node in get_calls(module):
        if get_name(node) == "autograd_function_apply":
            problem = (
                "is a custom autograd.Function, whose backward Dynamo traces under no_grad. For "
                "create_graph=True, call it from a function that has torch.compiler.disable"
            )
            return describe(node, problem)
    return None


@contextmanager
def refusing_dense_gradients(module: GraphModule) -> Iterator[None]:
    """`SparseAdam` would move each row that a sparse gradient lists, even with zeros."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "(?s).*unpack_rows gives every row", CompileWarning)
        try:
            yield
        except CompileWarning:
            lookups = (x for x in get_calls(module) if "embedding" in get_name(x))
            if node := next(lookups, None):
                refuse(node, "has a sparse gradient, which would list every row")
            raise


class CompiledGraph:
    """Draws the random numbers, calls the function, writes to the inputs, and takes the views."""

    def __init__(self, module: GraphModule, examples: Sequence[Any]) -> None:
        self.module = module
        found = find_inputs(module, examples)
        check_calls(module)
        self.nodes = list(found)
        self.held = [x for node, x in found.items() if node.op == "get_attr"]
        self.floats = [self.nodes.index(x.args[0]) for x in filter(is_float_input, self.nodes)]

        def make_fakes() -> dict[Node, Any]:
            return {node: make_fake(node, example) for node, example in found.items()}

        rehearsal = Rehearsal(module, make_fakes())
        results = Results(rehearsal)
        traced = trace(results.extract_computation(module), list(make_fakes().values()))
        graph, finals = traced.graph.graph, rehearsal.finals
        self.writes = [
            Write(i, rehearsal.is_recorded(i), rehearsal.is_counted(i)) for i in traced.written
        ]
        recorded = [finals[x.position] if x.is_recorded else None for x in self.writes]
        differentiated = [*results.get_differentiated(), *recorded]
        sources, sparse = rehearsal.follow_gradients(differentiated)
        # As in `h += block(h)`. A parameter is large, and is written only after the backward pass.
        unsaved = [
            i
            for i in rehearsal.find_unsaved(differentiated)
            if not isinstance(found[self.nodes[i]], torch.nn.Parameter) and i not in traced.written
        ]

        code = EagerCode(finals)
        self.draw = code.finish([numbers for numbers, _ in hoist_draws(traced.graph, code)])
        self.argument_orders = [
            None if i in sparse else reorder_argument(graph, node)
            for i, node in enumerate(graph.find_nodes(op="placeholder"))
        ]
        likes = [*map(rehearsal.env.get, results.computed), *(finals[i] for i in traced.written)]
        self.result_orders = [reorder_result(graph, i, like) for i, like in enumerate(likes)]
        self.finish = results.make_epilogue()

        text = lower_graph(traced.graph)
        self.is_differentiable = any(sources)
        self.function: Callable[..., Any]
        if self.is_differentiable:
            limit = find_limit(module)
            with refusing_dense_gradients(module) if sparse else nullcontext():
                self.function = Differentiable(text, sources, sparse, (), limit, unsaved)
        else:
            self.function = partial(call, compile_text(text))

    def compute(self, inputs: Sequence[Any]) -> list[Any]:
        arguments = [*inputs, *self.draw(*inputs)]
        if not self.is_differentiable:
            return permute(
                self.function(permute(arguments, self.argument_orders)), self.result_orders
            )
        # The graph may turn gradients on for itself.
        with torch.enable_grad():
            # The backward pass may need an input as it was before the write.
            for write in self.writes:
                arguments[write.position] = arguments[write.position].clone()
            results = self.function(permute(arguments, self.argument_orders))
            return permute(results, self.result_orders)

    def describe_use(self, position: int, problem: str) -> str:
        node = self.nodes[position]
        return describe(next(iter(node.users), node), problem)

    def find_obstacle(self, inputs: Sequence[Any]) -> str | None:
        """Why this call must run eagerly, for a reason that Dynamo does not guard against."""
        if self.writes and writes_shared_memory(self.writes, inputs):
            problem = "uses an input that is written, and inputs share memory"
            return self.describe_use(self.writes[0].position, problem)
        for i, x in enumerate(inputs if forward_ad._current_level >= 0 else ()):
            if torch.is_tensor(x) and forward_ad.unpack_dual(x).tangent is not None:
                return self.describe_use(i, "takes a dual tensor of forward_ad")
        return None

    def __call__(self, *arguments: Any) -> Any:
        inputs = [*arguments, *self.held, *(arguments[i].item() for i in self.floats)]
        if reason := self.find_obstacle(inputs):
            warn_of_eager(reason)
            return self.module(*arguments)
        results = self.compute(inputs)
        count = len(results) - len(self.writes)
        for write, values in zip(self.writes, results[count:], strict=True):
            write.apply(inputs[write.position], values)
        return self.finish(*inputs, *results[:count])
