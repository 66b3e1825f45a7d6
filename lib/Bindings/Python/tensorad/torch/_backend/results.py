"""Divides a graph's results into what is computed and what is only a view.

Compiled code gives arrays that share no memory. So it computes the tensors that own their memory,
and PyTorch takes the views of those, and of the inputs, with the graph's own ops.
"""

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch._ops import HigherOrderOperator
from torch.fx import Graph, GraphModule, Node, map_arg
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols
from torch.utils._pytree import tree_leaves

from tensorad.torch._lowering.symbols import SYMBOLIC

from .eager_code import EagerCode
from .refusal import refuse
from .rehearsal import Rehearsal

DTYPES = {torch.SymInt: torch.int64, torch.SymFloat: torch.float64, torch.SymBool: torch.bool}


class Results:
    """Each node that the graph's results need is an input, or in one of these lists."""

    def __init__(self, rehearsal: Rehearsal) -> None:
        self.rehearsal = rehearsal
        self.computed: list[Node] = []
        self.views: list[Node] = []  # Each comes after its operands.
        self.numbers: list[Node] = []  # These follow from the inputs' sizes.
        # An op that works in place, or has nothing to do, returns the very tensor that it took.
        makers: dict[int, Node] = {}
        self.origins = {
            node: makers.setdefault(id(value), node) if isinstance(value, torch.Tensor) else node
            for node, value in rehearsal.env.items()
        }
        self.seen = set(rehearsal.inputs)
        for node in rehearsal.graph.output_node().all_input_nodes:
            self.add(node)

    def is_view(self, node: Node) -> bool:
        rehearsal = self.rehearsal
        # What a custom Function returns may share memory, and yet have a gradient of its own.
        if isinstance(node.target, HigherOrderOperator):
            return False
        if any(id(rehearsal.env[x]) in rehearsal.rebound for x in (node, *node.all_input_nodes)):
            return False
        if node.target is operator.getitem and not self.is_tensor(node.all_input_nodes[0]):
            return self.is_view(node.all_input_nodes[0])
        storages = rehearsal.get_storages(node)
        return any(storages <= rehearsal.get_storages(x) for x in node.all_input_nodes)

    def is_tensor(self, node: Node) -> bool:
        return isinstance(self.rehearsal.env[node], torch.Tensor)

    def add(self, node: Node) -> None:
        if (node := self.origins[node]) in self.seen:
            return
        self.seen.add(node)
        value = self.rehearsal.env[node]
        if not self.rehearsal.get_storages(node):
            if not isinstance(value, (*SYMBOLIC, int, float, torch.Size, type(None))):
                refuse(node, f"gives a {type(value).__name__} to code outside the graph")
            is_known = value is None or not free_unbacked_symbols(value)
            (self.numbers if is_known else self.computed).append(node)
        elif self.is_view(node):
            for operand in node.all_input_nodes:
                self.add(operand)
            self.views.append(node)
        else:
            self.computed.append(node)

    def get_differentiated(self) -> list[Any]:
        """The computed tensors; None for a number, or if only detached views leave the graph."""
        env = self.rehearsal.env
        wanted = {self.origins[x] for x in self.rehearsal.graph.output_node().all_input_nodes}
        for view in reversed(self.views):
            if view in wanted and any(x.requires_grad for x in tree_leaves(env[view])):
                wanted.update(self.origins[x] for x in view.all_input_nodes)
        return [env[x] if x in wanted and self.is_tensor(x) else None for x in self.computed]

    def make_epilogue(self) -> Callable[..., Any]:
        """Takes the inputs and the computed results to the graph's results."""
        rehearsal = self.rehearsal
        code = EagerCode(rehearsal.inputs.values())
        values = dict(zip(rehearsal.inputs, code.arguments, strict=True))
        values |= {node: code.add_argument() for node in self.computed}
        for node in self.computed:
            if not self.is_tensor(node):
                values[node] = values[node].item()
        values |= {node: code.evaluate(rehearsal.env[node]) for node in self.numbers}

        def get_values(operands: Any) -> Any:
            return map_arg(operands, lambda node: values[self.origins[node]])

        grad_mode = torch.is_grad_enabled()
        for node in (*self.views, rehearsal.graph.output_node()):
            if rehearsal.grad_modes[node] != grad_mode:
                grad_mode = rehearsal.grad_modes[node]
                code.call(torch._C._set_grad_enabled, grad_mode)
            if node.op != "output":
                operands = get_values(node.args), get_values(node.kwargs)
                values[node] = code.tracer.create_proxy(node.op, node.target, *operands)
        return code.finish(get_values(rehearsal.graph.output_node().args[0]))

    def extract_computation(self, module: GraphModule) -> GraphModule:
        """A copy that takes the inputs to the computed results, with numbers as tensors."""
        graph = Graph()
        copies: dict[Node, Any] = {x: graph.placeholder(x.name) for x in self.rehearsal.inputs}
        graph.graph_copy(module.graph, copies)
        for node in self.computed:
            if dtype := DTYPES.get(type(self.rehearsal.env[node])):
                copies[node] = graph.call_function(
                    torch.scalar_tensor, (copies[node],), {"dtype": dtype}
                )
        graph.output(tuple(copies[node] for node in self.computed))
        return GraphModule(module, graph)
