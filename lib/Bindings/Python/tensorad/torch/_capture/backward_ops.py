"""The backward ops that have no lowering, as TensorAD's derivatives of their forward ops.

Only a model that takes a gradient itself has them.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import torch

from tensorad.torch._lowering import higher_order, is_lowered

from .graphs import Recording, Region, make_all, make_like
from .operands import get_tensors

aten = torch.ops.aten
# A backward op takes a cotangent, and then mostly the forward op's arguments. By the forward op's
# name: how many of the first get a gradient, and how many more arguments follow them all.
ARGUMENTS = {
    r"replication_pad\dd|hardshrink|multi_margin_loss": (1, 0),
    r"grid_sampler_\dd": (2, 1),
}
# Takes the backward op's arguments to the primals and the function of them.
Reading = Callable[..., tuple[Sequence[Any], Callable[..., Any]]]


def read_plain(op: Any, count: int, extras: int, _: Any, *args: Any) -> Any:
    return args[:count], lambda *primals: op(*primals, *args[count : len(args) - extras])


def read_resampling(op: Any, cotangent: Any, size: Any, input_size: Any, *rest: Any) -> Any:
    """It is linear, so any primal will do."""
    return [cotangent.new_zeros(input_size)], lambda x: op(x, size, *rest)


def read_adaptive(op: Any, rank: int, cotangent: Any, x: Any) -> Any:
    return [x], lambda x: op(x, cotangent.shape[-rank:])


OTHERS: dict[str, Reading] = {
    "_cdist": lambda _, x, y, p, __: ([x], lambda x: aten._cdist_forward(x, y, p, None)),
    "_pdist": lambda _, x, p, __: ([x], lambda x: aten._pdist_forward(x, p)),
    "_weight_norm_interface": lambda _, v, g, __, dim: (
        [v, g],
        lambda v, g: aten._weight_norm_interface(v, g, dim),
    ),
}


@cache
def get_reading(op: Any) -> Reading | None:
    name, is_backward, _ = op.name().removeprefix("aten::").partition("_backward")
    if not is_backward or op._overloadname != "default" or is_lowered(op):
        return None
    if re.fullmatch(r"_?upsample_\w+", name):
        return partial(read_resampling, getattr(aten, name).default)
    if match := re.fullmatch(r"_?adaptive_avg_pool(\d)d", name):
        return partial(read_adaptive, getattr(aten, name).default, int(match[1]))
    for pattern, counts in ARGUMENTS.items():
        if re.fullmatch(pattern, name):
            return partial(read_plain, getattr(aten, name).default, *counts)
    return OTHERS.get(name)


def differentiate(recording: Recording, reading: Reading, *args: Any) -> Any:
    primals, function = reading(*args)
    with Region(recording) as region:
        parameters = [region.add_parameter(partial(make_like, x)) for x in primals]
        region.results = [recording.get_node(get_tensors(function(*parameters))[0])]
    subgraphs, captured = recording.outline(region)
    cotangent, *nodes = map(recording.get_node, (args[0], *primals))
    make = partial(make_all, make_like, primals)
    gradients = recording.emit(higher_order.vjp, (*subgraphs, nodes, cotangent, captured), make)
    return tuple(gradients) if len(gradients) > 1 else gradients[0]
