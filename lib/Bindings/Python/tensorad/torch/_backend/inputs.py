"""Finds what a graph of Dynamo's takes from outside, and refuses what no trace could follow."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols
from torch.utils._pytree import tree_leaves

from tensorad.torch._lowering.symbols import SYMBOLIC

from .refusal import get_calls, get_name, refuse

UNTRACEABLE = {
    "register_hook": "puts a hook on the gradient of an intermediate result",
    "shallow_copy_data_": "assigns to a tensor's data",
}


def describe_unusual(x: Any) -> str | None:
    if x.device.type != "cpu":
        return f"a tensor on the device {x.device}"
    if x.layout != torch.strided:
        return f"a tensor with the layout {x.layout}"
    if x.is_nested or x.is_quantized:
        return "a nested tensor" if x.is_nested else "a quantized tensor"
    return None


def check_input(node: Node, x: Any) -> None:
    user = next(iter(node.users), node)
    if type(x) not in (torch.Tensor, torch.nn.Parameter) and not isinstance(x, SYMBOLIC):
        refuse(user, f"takes a {type(x).__name__}, which is no plain tensor")
    if isinstance(x, torch.Tensor):
        if kind := describe_unusual(x):
            refuse(user, f"takes {kind}")
        if torch._C._functorch.is_functorch_wrapped_tensor(x):
            refuse(user, "takes a tensor that a transform of torch.func has wrapped")


def is_float_input(node: Node) -> bool:
    """Dynamo passes a Python float that varies as a tensor, and takes it out again."""
    value = node.meta.get("example_value")
    is_item = node.target == "item" and isinstance(value, torch.SymFloat)
    return (
        is_item and not free_unbacked_symbols(value) and node.all_input_nodes[0].op == "placeholder"
    )


def find_inputs(module: GraphModule, examples: Sequence[Any]) -> dict[Node, Any]:
    """The placeholders, the tensors that the graph holds, and the floats; each with an example."""
    inputs = dict(zip(module.graph.find_nodes(op="placeholder"), examples, strict=True))
    for node in module.graph.find_nodes(op="get_attr"):
        # Tensors at static addresses, such as an optimizer's, are held by the graph.
        if not isinstance(held := attrgetter(node.target)(module), GraphModule):
            inputs[node] = held
    inputs |= {x: x.meta["example_value"] for x in filter(is_float_input, module.graph.nodes)}
    for node, example in inputs.items():
        check_input(node, example)
    return inputs


def check_calls(module: GraphModule) -> None:
    for node in get_calls(module):
        if node.op == "call_module":
            refuse(node, "is a module that Dynamo has not traced")
        if problem := UNTRACEABLE.get(get_name(node)):
            refuse(node, problem)
        if node.kwargs.get("sparse_grad"):
            refuse(node, "has sparse_grad=True")
        for x in tree_leaves(node.meta.get("example_value")):
            if isinstance(x, torch.Tensor) and (kind := describe_unusual(x)):
                refuse(node, f"gives {kind}")


class Computed(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """Makes a tensor that is no leaf, and so may be written, with any strides."""

    @staticmethod
    def forward(_: Any, leaf: Any) -> Any:
        return leaf.new_empty_strided(leaf.shape, leaf.stride())


def make_fake(node: Node, example: Any) -> Any:
    """Dynamo's own fake has the symbolic sizes, but the graph has already run on it.

    This one shares no memory with another, and has no lazy conjugate or negation.
    """
    fake = node.meta.get("example_value", example)
    if not isinstance(example, torch.Tensor):
        return fake
    with torch._guards.TracingContext.get().fake_mode, torch.enable_grad():
        leaf = torch.empty_strided(fake.shape, fake.stride(), dtype=fake.dtype, device="cpu")
        leaf.requires_grad_(example.requires_grad)
        return leaf if example.is_leaf else Computed.apply(leaf)
