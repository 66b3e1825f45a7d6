"""The backward ops of layers, which a model holds if it takes a gradient itself."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.node import map_arg
from torch.utils._pytree import tree_flatten, tree_leaves

from tensorad import _ir as ir

from ..graph import Call, get_fake
from ..indexing import along, combine_into, to_indices
from ..registry import lowers
from ..symbols import SYMBOLIC

aten = torch.ops.aten


def pull_back(
    call: Call, op: Any, fakes: Sequence[Any], values: Sequence[Any], count: int, seed: ir.Value
) -> list[ir.Value]:
    """The gradients of `op`'s decomposition by its first `count` arguments."""
    # The table leaves out what has a lowering, so its module imports this one.
    from tensorad.torch._decompositions import get_decompositions

    leaves, structure = tree_flatten(list(fakes))
    traced = [i for i, x in enumerate(leaves) if isinstance(x, (torch.Tensor, *SYMBOLIC))]

    def forward(*arguments: Any) -> Any:
        given = dict(zip(traced, arguments, strict=True))
        return op(*structure.unflatten([given.get(i, x) for i, x in enumerate(leaves)]))

    with leaves[0].fake_mode, enable_python_dispatcher():
        graph = make_fx(forward, get_decompositions())(*(leaves[i] for i in traced))
    arguments = [x for i, x in enumerate(tree_leaves(list(values))) if i in traced]
    return ir.vjp(
        lambda *primals: call.inline(graph, [*primals, *arguments[count:]])[0],
        arguments[:count],
        seed,
    )


def get_fakes(call: Call) -> list[Any]:
    return list(map_arg(call.node.args, get_fake))


def pad_backward(op: Any, call: Call, cotangent: ir.Value, *arguments: Any) -> ir.Value:
    return pull_back(call, op, get_fakes(call)[1:], arguments, 1, cotangent)[0]


def average_backward(op: Any, rank: int, call: Call, cotangent: ir.Value, x: ir.Value) -> ir.Value:
    fakes = [call.get_fake_argument(1), list(call.get_fake_argument(0).shape[-rank:])]
    return pull_back(call, op, fakes, [x, cotangent.shape[-rank:]], 1, cotangent)[0]


def resize_backward(
    op: Any, call: Call, cotangent: ir.Value, sizes: ir.Shape, _: ir.Shape, *options: Any
) -> ir.Value:
    """The op is linear, so any image of the right shape serves."""
    fake_sizes, fake_options = get_fakes(call)[1], get_fakes(call)[3:]
    values = [ir.full(call.shape, 0, call.element), sizes, *options]
    return pull_back(call, op, [call.fake, fake_sizes, *fake_options], values, 1, cotangent)[0]


def sample_backward(op: Any, call: Call, cotangent: ir.Value, *rest: Any) -> list[ir.Value | None]:
    *arguments, is_wanted = rest
    gradients = pull_back(call, op, get_fakes(call)[1:-1], arguments, 2, cotangent)
    return [g if wanted else None for g, wanted in zip(gradients, is_wanted, strict=True)]


def max_pool_backward(rank: int, _: Call, cotangent: ir.Value, x: ir.Value, *rest: Any) -> ir.Value:
    """The last argument has the position of each maximum in its flattened image."""
    batch, area = x.shape[:-rank], ir.product(x.shape[-rank:])
    coordinates = along(len(batch), len(batch) + 1)
    addressing = [to_indices(rest[-1], area)], coordinates, range(x.rank)
    zeros = ir.full((*batch, area), 0, x.element)
    return ir.reshape(combine_into("add", cotangent, zeros, *addressing), x.shape)


def register(lowering: Any, name: str, *arguments: Any) -> None:
    forward, backward = getattr(aten, name), getattr(aten, f"{name}_backward")
    lowers(backward.default)(partial(lowering, forward.default, *arguments))


for name in "linear1d", "bilinear2d", "bicubic2d", "trilinear3d":
    register(resize_backward, f"upsample_{name}")
for name in "bilinear2d", "bicubic2d":
    register(resize_backward, f"_upsample_{name}_aa")
for rank in 1, 2, 3:
    register(resize_backward, f"upsample_nearest{rank}d")
    register(resize_backward, f"_upsample_nearest_exact{rank}d")
    register(pad_backward, f"replication_pad{rank}d")
for rank in 2, 3:
    register(average_backward, f"_adaptive_avg_pool{rank}d", rank)
    register(sample_backward, f"grid_sampler_{rank}d")
    for name in f"max_pool{rank}d_with_indices", f"adaptive_max_pool{rank}d":
        lowers(getattr(aten, f"{name}_backward").default)(partial(max_pool_backward, rank))
