"""Says why a graph runs in eager PyTorch."""

from collections.abc import Iterator
from typing import NoReturn

from torch.fx import GraphModule, Node

from tensorad.export.program import ExportError
from tensorad.torch._capture.callers import warn
from tensorad.torch._lowering.locations import add_place, format_target, get_location

# Dynamo compiles a function again for new sizes and modes, which must not repeat its warning.
reported: set[str] = set()


def get_name(node: Node) -> str:
    """That of the op, with no namespace or overload."""
    return getattr(node.target, "__name__", str(node.target)).partition(".")[0]


def get_calls(module: GraphModule) -> Iterator[Node]:
    """Those of its subgraphs too."""
    for part in module.modules():
        if isinstance(part, GraphModule):
            yield from (node for node in part.graph.nodes if node.op.startswith("call_"))


def describe(node: Node, problem: str) -> str:
    return add_place(f"{format_target(node)} {problem}", get_location(node))


def refuse(node: Node, problem: str) -> NoReturn:
    raise ExportError(describe(node, problem))


def warn_of_eager(reason: str) -> None:
    if reason not in reported:
        reported.add(reason)
        warn(f"TensorAD leaves a graph to eager PyTorch: {reason}")
