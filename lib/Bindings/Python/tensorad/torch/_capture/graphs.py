"""Edits the FX graph while it is traced.

The body of a loop, a branch or a derivative rule is traced into the same graph as all else, as a
`Region`, and then copied out. So it may close over any tensor, which becomes a further argument.
"""

from collections.abc import Callable, Sequence
from itertools import count, groupby
from operator import getitem
from typing import Any

import torch
from torch._subclasses.functional_tensor import FunctionalTensor, disable_functional_mode
from torch.fx import Graph, GraphModule, Node
from torch.fx.experimental import proxy_tensor

from tensorad.torch._lowering import higher_order

# Keys of a node's `meta`: that a subgraph has a copy of it, and the checkpoints that it is in.
IS_COPIED, CHECKPOINTS = "is_copied", "checkpoints"


def parameter() -> None:
    """The target of a node that stands for an argument of a region."""


def has_effect(node: Node) -> bool:
    """A check has no result, and a draw moves the generator."""
    if node.op in ("placeholder", "output"):
        return True
    if node.meta.get(IS_COPIED) or not isinstance(node.target, torch._ops.OpOverload):
        return False
    return not node.target._schema.returns or torch.Tag.nondeterministic_seeded in node.target.tags


def keep_needed(nodes: Sequence[Node], results: Sequence[Node | None]) -> list[Node]:
    needed = set(results)
    for node in reversed(nodes):
        if node in needed or has_effect(node):
            needed.update([node, *node.all_input_nodes])
    return [node for node in nodes if node in needed]


def get_captured(nodes: Sequence[Node], results: Sequence[Node | None] = ()) -> list[Node]:
    """What `nodes` and `results` take from outside."""
    used = [*(x for node in nodes for x in node.all_input_nodes), *results]
    inside = set(nodes)
    return [x for x in dict.fromkeys(used) if x is not None and x not in inside]


def copy_out(
    root: Any, arguments: Sequence[Node], nodes: Sequence[Node], results: Sequence[Node | None]
) -> GraphModule:
    graph = Graph()
    copies: dict[Node, Node] = {}
    for node in arguments:
        copies[node] = graph.placeholder(f"argument{len(copies)}")
        copies[node].meta["val"] = node.meta.get("val")
    for node in nodes:
        if node not in copies:
            copies[node] = graph.node_copy(node, copies.__getitem__)
            copies[node].meta.pop(IS_COPIED, None)
    graph.output(tuple(x and copies[x] for x in results))
    return GraphModule(root, graph)


def attach(root: Any, graph: Graph, subgraph: GraphModule) -> Node:
    name = next(name for i in count() if not hasattr(root, name := f"subgraph{i}"))
    root.add_module(name, subgraph)
    return graph.create_node("get_attr", name)


def outline_checkpoints(module: GraphModule) -> None:
    """Makes one node of each run of nodes that are marked with the same outermost checkpoint."""
    graph = module.graph
    runs = groupby(graph.nodes, lambda node: node.meta.get(CHECKPOINTS, ())[:1])
    for nodes in [list(run) for mark, run in runs if mark]:
        for node in nodes:
            node.meta[CHECKPOINTS] = node.meta[CHECKPOINTS][1:]
        inside, captured = set(nodes), get_captured(nodes)
        results = [node for node in nodes if not inside.issuperset(node.users)]
        body = copy_out(module, captured, nodes, results)
        outline_checkpoints(body)
        with graph.inserting_before(nodes[0]):
            call = graph.call_function(
                higher_order.checkpoint, (attach(module, graph, body), captured)
            )
            call.meta["val"] = [node.meta.get("val") for node in results]
            call.meta["stack_trace"] = nodes[0].meta.get("stack_trace")
            for i, node in enumerate(results):
                result = graph.call_function(getitem, (call, i))
                result.meta["val"] = node.meta.get("val")
                node.replace_all_uses_with(result)
        for node in reversed(nodes):
            graph.erase_node(node)


def renew(size: Any) -> Any:
    """The same size as a new object, which the tracer does not yet know a node for."""
    if not isinstance(size, torch.SymInt):
        return size
    return size.node.shape_env.create_symintnode(size.node.expr, hint=size.node.hint)


class Recording:
    """The graph of the running `make_fx`. Its tensors are those of functionalization."""

    def __init__(self) -> None:
        self.tracer = proxy_tensor.get_proxy_mode().tracer
        self.graph = self.tracer.graph

    def get_last(self) -> Node:
        return self.graph._root.prev

    def get_nodes_after(self, start: Node) -> list[Node]:
        nodes = []
        while (start := start.next).op != "root":
            nodes.append(start)
        return nodes

    def get_node(self, x: Any) -> Node:
        """That of the present values of `x`, a tensor or a symbolic number."""
        if isinstance(x, FunctionalTensor):
            return proxy_tensor.get_proxy_slot(x.from_functional(), self.tracer).proxy.node
        return proxy_tensor.get_proxy_slot(x, self.tracer).force().node

    def emit(self, target: Any, args: tuple[Any, ...], make: Callable[[], Any]) -> Any:
        """Appends a node, whose results are like the tensors that `make` gives."""

        def convert(x: Any) -> Any:
            return attach(self.tracer.root, self.graph, x) if isinstance(x, GraphModule) else x

        node = self.graph.call_function(target, tuple(map(convert, args)))
        with disable_functional_mode(), proxy_tensor.disable_proxy_modes_tracing():
            fakes = make()
        proxy = self.tracer.proxy(node)
        proxy_tensor.track_tensor_tree(fakes, proxy, constant=None, tracer=self.tracer)
        return torch.utils._pytree.tree_map(FunctionalTensor.to_functional, fakes)

    def outline(self, *regions: "Region") -> tuple[list[GraphModule], list[Node]]:
        """A subgraph for each, which takes its parameters and then what any of them captures."""
        bodies = [[*region.parameters, *region.nodes] for region in regions]
        captured = list(
            dict.fromkeys(
                node
                for region, body in zip(regions, bodies, strict=True)
                for node in get_captured(body, region.results)
            )
        )
        subgraphs = []
        for region, body in zip(regions, bodies, strict=True):
            arguments = [*region.parameters, *captured]
            subgraphs.append(copy_out(self.tracer.root, arguments, body, region.results))
            outline_checkpoints(subgraphs[-1])
        return subgraphs, captured


def make_like(x: Any, *leading: Any) -> Any:
    """A contiguous tensor, with the `leading` sizes before those of `x`."""
    return torch.empty([renew(size) for size in (*leading, *x.shape)], dtype=x.dtype)


def make_strided_like(x: Any) -> Any:
    return torch.empty_strided([*map(renew, x.shape)], [*map(renew, x.stride())], dtype=x.dtype)


def make_all(make: Callable[[Any], Any], likes: Sequence[Any]) -> list[Any]:
    return list(map(make, likes))


class Region:
    """The nodes that are traced in its `with`. Those that nothing outside needs are dropped."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.parameters: list[Node] = []
        self.results: list[Node | None] = []

    def __enter__(self) -> "Region":
        self.start = self.recording.get_last()
        return self

    def __exit__(self, *_: object) -> None:
        nodes = self.recording.get_nodes_after(self.start)
        self.nodes = keep_needed(nodes, self.results)
        for node in nodes:
            node.meta[IS_COPIED] = True

    def add_parameter(self, make: Callable[[], Any]) -> Any:
        x = self.recording.emit(parameter, (), make)
        self.parameters.append(self.recording.get_node(x))
        return x
