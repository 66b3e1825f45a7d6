"""Passes tensors in the order of their memory, since compiled code knows only row-major arrays.

So a `channels_last` input is not copied, and a result has the strides that it has in eager PyTorch.
"""

from typing import Any

import torch
from torch.fx import Graph, Node
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols, optimization_hint

Order = list[int]


def get_order(x: Any) -> Order | None:
    """The dimensions from the outermost in memory, or None if they are in that order."""
    if not isinstance(x, torch.Tensor) or free_unbacked_symbols(x):
        return None
    # Any order gives the right elements, so the example's sizes may decide, with no guard.
    strides, sizes = ([optimization_hint(n) for n in ns] for ns in (x.stride(), x.shape))
    order = sorted(range(x.dim()), key=lambda dim: (-strides[dim], -sizes[dim]))
    return None if 0 in strides or order == sorted(order) else order


def invert(order: Order) -> Order:
    return sorted(range(len(order)), key=order.__getitem__)


def permute(x: Any, order: Order) -> Any:
    """A fake that is row-major, as the array that stands for it is."""
    with x.fake_mode:
        return torch.empty([x.shape[dim] for dim in order], dtype=x.dtype, device=x.device)


def reorder_argument(graph: Graph, node: Node) -> Order | None:
    """Makes the placeholder `node` take its tensor permuted by the order that this returns."""
    if order := get_order(node.meta["val"]):
        with graph.inserting_after(graph.find_nodes(op="placeholder", sort=False)[-1]):
            restored = graph.call_function(torch.ops.aten.permute.default, (node, invert(order)))
        node.replace_all_uses_with(restored, lambda user: user is not restored)
        restored.meta, node.meta = node.meta, {"val": permute(node.meta["val"], order)}
    return order


def reorder_result(graph: Graph, position: int, like: Any) -> Order | None:
    """Permutes a result to the order of `like` in memory. Returns the inverse permutation."""
    if not (order := get_order(like)):
        return None
    output = graph.output_node()
    results = list(output.args[0])
    with graph.inserting_before(output):
        permuted = graph.call_function(torch.ops.aten.permute.default, (results[position], order))
    permuted.meta = results[position].meta | {"val": permute(results[position].meta["val"], order)}
    results[position] = permuted
    output.args = (tuple(results),)
    return invert(order)
