"""Leaves random numbers to PyTorch's generator, so that a seeded run is eager's.

No draw depends on a tensor's values, once the decompositions have run. So all can be made before
the compiled function runs, in the program's order, and be arguments of it.
"""

from operator import attrgetter
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node, map_arg
from torch.fx.experimental.symbolic_shapes import statically_known_true

from tensorad.torch._lowering.higher_order import checkpoint

from .eager_code import EagerCode
from .refusal import get_calls, refuse

aten = torch.ops.aten
CREATING = (aten.rand, aten.randn, aten.randint, aten.randperm)
# These read only the sizes and strides of their first operand.
LIKE = (aten.rand_like, aten.randn_like, aten.randint_like)
# The functional forms of in-place ops. Strides decide in which order those draw.
FILLING = {
    aten.cauchy.default: aten.cauchy_.default,
    aten.exponential.default: aten.exponential_.default,
    aten.geometric.default: aten.geometric_.default,
    aten.log_normal.default: aten.log_normal_.default,
    aten.normal_functional.default: aten.normal_.default,
    aten.random.default: aten.random_.default,
    aten.random.to: aten.random_.to,
    aten.uniform.default: aten.uniform_.default,
}


def draw(code: EagerCode, node: Node) -> tuple[Any, Any]:
    """The numbers of `node`, and their type."""

    def get_number(operand: Node) -> Any:
        if isinstance(operand.meta["val"], torch.Tensor):
            refuse(node, "draws numbers that depend on a tensor's values")
        return code.evaluate(operand.meta["val"])

    if node.target is aten.rrelu_with_noise_functional.default:
        refuse(node, "draws a number only for each element that is not positive")
    op, dtype = node.target, node.meta["val"].dtype
    if op.overloadpacket in CREATING or op is aten.normal.float_float:
        args, kwargs = map_arg((node.args, node.kwargs), get_number)
        return code.call(op, *args, **kwargs), dtype
    if not (op in FILLING or op.overloadpacket in LIKE or op is aten.bernoulli.p):
        refuse(node, "draws numbers that depend on a tensor's values")
    like = node.args[0].meta["val"]
    element = like.dtype
    if op is aten.bernoulli.p:
        # A mask is kept for the backward pass, and every type gets the same one.
        op, element, dtype = aten.bernoulli_.float, torch.bool, torch.bool
        if any(statically_known_true(stride == 0) for stride in like.stride()):
            like = node.meta["val"]
    layout = code.evaluate(list(like.shape)), code.evaluate(like.stride())
    template = code.call(torch.empty_strided, *layout, dtype=element, device="cpu")
    args, kwargs = map_arg((node.args[1:], node.kwargs), get_number)
    return code.call(FILLING.get(op, op), template, *args, **kwargs), dtype


def add_argument(graph: Graph, fake: Any) -> Node:
    last = next(node for node in graph.nodes if node.op != "placeholder").prev
    with graph.inserting_after(last):
        argument = graph.placeholder("draw")
    argument.meta["val"] = fake
    return argument


def is_draw(node: Node) -> bool:
    if node.target is aten.rrelu_with_noise_functional.default:
        return bool(node.args[4:] and node.args[4])
    return torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())


def hoist_draws(module: GraphModule, code: EagerCode) -> list[tuple[Any, Any]]:
    """Gives `module` an argument for each draw. Returns what `code` has for each, and a fake."""
    graph, draws = module.graph, []
    for node in list(graph.nodes):
        if is_draw(node):
            numbers, dtype = draw(code, node)
            draws.append((numbers, node.meta["val"].to(dtype)))
            node.target, node.args = aten._to_copy.default, (add_argument(graph, draws[-1][1]),)
            node.kwargs = {"dtype": node.meta["val"].dtype}
        elif node.target is checkpoint:
            body, captured = node.args
            inner = hoist_draws(module.get_submodule(body.target), code)
            node.args = body, [*captured, *(add_argument(graph, fake) for _, fake in inner)]
            draws += inner
        elif node.op == "get_attr" and all(user.target is not checkpoint for user in node.users):
            refuse_draws(attrgetter(node.target)(module))
    return draws


def refuse_draws(held: Any) -> None:
    for node in filter(is_draw, get_calls(held) if isinstance(held, GraphModule) else ()):
        refuse(node, "draws numbers in a branch, a loop or a backward pass")
