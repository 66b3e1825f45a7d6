"""Maxima and means of evenly spaced windows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch

from tensorad import _ir as ir

from ..graph import Call
from ..indexing import along, combine_into, to_indices
from ..own_ops import overwrite
from ..products import widen
from ..reductions import is_winner
from ..registry import lowers
from .convolution import expand_option, slide

aten = torch.ops.aten
Option = Sequence[int]


class Windows:
    """Windows over the last `rank` dimensions, one for each element of a result of `shape`."""

    def __init__(
        self,
        rank: int,
        shape: ir.Shape,
        kernel: Option,
        strides: Option,
        padding: Option,
        dilations: Option = (1,),
    ) -> None:
        self.rank, self.shape = rank, shape
        self.kernel, self.strides, self.padding, self.dilations = (
            expand_option(option, rank)
            for option in (kernel, strides or kernel, padding, dilations)
        )

    def pad(self, x: ir.Value, value: ir.Operand) -> ir.Value:
        """With `ceil_mode`, the last window may end beyond the padding."""
        low: list[ir.Size] = [0] * x.rank
        high: list[ir.Size] = [0] * x.rank
        for dim in range(-self.rank, 0):
            last = (self.shape[dim] - 1) * self.strides[dim]
            end = last + (self.kernel[dim] - 1) * self.dilations[dim] + 1
            low[dim] = self.padding[dim]
            high[dim] = ir.maximum(end - x.shape[dim] - low[dim], 0)
        return ir.pad(x, low, high, value)

    def reduce(
        self,
        dim: int,
        images: Sequence[ir.Value],
        others: Sequence[ir.Value],
        start: ir.Value,
        update: Callable[..., ir.Value],
    ) -> ir.Value:
        """Pools along one dimension, counted from the end. That takes fewer strided reads.

        `update` takes an element of each padded image and of `others`, and the result so far.
        """
        shape = list(images[0].shape)
        shape[dim] = self.shape[dim]
        loops, offset = range(len(shape)), len(shape)
        dims: list[int | str] = list(loops)
        dims[dim] = slide(loops[dim], offset, self.strides[dim], self.dilations[dim])
        # The first operand only gives the window's loop its size.
        inputs: list[ir.Indexed] = [(ir.empty([self.kernel[dim]], start.element), [offset])]
        inputs += [(x, dims[-x.rank :]) for x in images] + [(x, loops) for x in others]
        output = ir.broadcast(start, shape), loops
        return ir.generic(offset + 1, inputs, [output], lambda _, *x: [update(*x)])[0]


def keep_first(element: ir.Value, position: ir.Value, best: ir.Value, first: ir.Value) -> ir.Value:
    return ir.minimum(ir.where(is_winner(element, best), position, position.element.highest), first)


def add_if_first(
    element: ir.Value, position: ir.Value, first: ir.Value, total: ir.Value
) -> ir.Value:
    return total + ir.where(ir.equal(position, first), element, 0)


def max_pool(
    rank: int,
    call: Call,
    x: ir.Value,
    kernel: Option,
    strides: Option,
    padding: Option,
    dilations: Option,
    _: bool,
) -> tuple[ir.Value, ir.Value]:
    """As in PyTorch, the derivative is that of the first maximum of each window."""
    shape, area = call.shape, ir.product(x.shape[-rank:])
    if 0 in shape:
        return ir.empty(shape, x.element), ir.empty(shape, ir.i64)
    integer = ir.i32 if isinstance(area, int) and area < ir.i32.highest else ir.i64
    lowest = ir.constant(x.element.lowest, x.element)
    nowhere = ir.constant(integer.highest, integer)

    windows = Windows(rank, shape, kernel, strides, padding, dilations)
    first = windows.pad(ir.reshape(ir.iota([area], 0, integer), x.shape[-rank:]), nowhere)
    chosen = windows.pad(x, lowest)
    best, zero = ir.detach(chosen), ir.constant(0, x.element)
    for dim in range(-rank, 0):
        candidates, best = best, windows.reduce(dim, [best], [], lowest, ir.maximum)
        positions, first = (
            first,
            windows.reduce(dim, [candidates, first], [best], nowhere, keep_first),
        )
        chosen = windows.reduce(dim, [chosen, positions], [first], zero, add_if_first)
    # The maximum alone is quicker, and the transpose of a sum needs no scatter.
    return overwrite(chosen, best), first


def max_pool_backward(rank: int, _: Call, cotangent: ir.Value, x: ir.Value, *rest: Any) -> ir.Value:
    """The last argument has the position of each maximum in its flattened image."""
    batch, area = x.shape[:-rank], ir.product(x.shape[-rank:])
    coordinates = along(len(batch), len(batch) + 1)
    addressing = [to_indices(rest[-1], area)], coordinates, range(x.rank)
    zeros = ir.full((*batch, area), 0, x.element)
    return ir.reshape(combine_into("add", cotangent, zeros, *addressing), x.shape)


def average(
    rank: int,
    x: ir.Value,
    shape: ir.Shape,
    kernel: Option,
    strides: Option,
    padding: Option,
    ceil_mode: bool,
    counts_padding: bool,
    divisor: int | None,
) -> ir.Value:
    x = widen(x)
    if 0 in shape:
        return ir.empty(shape, x.element)
    windows = Windows(rank, shape, kernel, strides, padding)
    sums = windows.pad(x, 0)
    for dim in range(-rank, 0):
        sums = windows.reduce(dim, [sums], [], ir.constant(0, x.element), ir.add)

    def count(*position: ir.Value) -> ir.Value:
        sizes = []
        for dim in range(-rank, 0):
            margin = windows.padding[dim] if counts_padding else 0
            start = position[dim] * windows.strides[dim] - windows.padding[dim]
            end = ir.minimum(start + windows.kernel[dim], x.shape[dim] + margin)
            sizes.append(end - ir.maximum(start, -margin))
        return ir.cast(ir.product(sizes), x.element)

    if divisor or not (ceil_mode or (any(padding) and not counts_padding)):
        counts = ir.cast(divisor or ir.product(windows.kernel), x.element)
    else:
        counts = ir.generate(shape[-rank:], count)
    return ir.truncating_divide(sums, counts) if x.element.is_integer else sums / counts


def average_pool(rank: int, call: Call, x: ir.Value, *options: Any) -> ir.Value:
    return average(rank, x, call.shape, *options)


def average_pool_backward(
    rank: int, _: Call, cotangent: ir.Value, x: ir.Value, *options: Any
) -> ir.Value:
    return ir.vjp(lambda x: average(rank, x, cotangent.shape, *options), [x], widen(cotangent))[0]


for rank in 2, 3:
    lowers(getattr(aten, f"max_pool{rank}d_with_indices"))(partial(max_pool, rank))
    lowers(getattr(aten, f"avg_pool{rank}d"))(partial(average_pool, rank))
    lowers(getattr(aten, f"avg_pool{rank}d_backward"))(partial(average_pool_backward, rank))
    for name in f"max_pool{rank}d_with_indices", f"adaptive_max_pool{rank}d":
        lowers(getattr(aten, f"{name}_backward").default)(partial(max_pool_backward, rank))
