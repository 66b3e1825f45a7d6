"""Maxima and means of evenly spaced windows."""

from collections.abc import Callable, Sequence
from functools import partial

import torch

from tensorad import _ir as ir

from .convolution import expand_option, slide
from .graph import Call
from .products import widen
from .reductions import is_winner
from .registry import lowers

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
        images: Sequence[ir.Value],
        others: Sequence[ir.Value],
        init: ir.Value,
        update: Callable[..., ir.Value],
    ) -> ir.Value:
        """`update` takes an element of each padded image and of `others`, and the result so far."""
        loops, offsets = range(init.rank), range(init.rank, init.rank + self.rank)
        dims: list[int | str] = [*loops[: -self.rank]]
        dims += slide(loops[-self.rank :], offsets, self.strides, self.dilations)
        inputs: list[ir.Indexed] = [(x, dims[-x.rank :]) for x in images]
        inputs += [(x, loops) for x in others]
        # This operand only gives the sizes of a window's loops.
        inputs.insert(0, (ir.empty(self.kernel, init.element), offsets))
        return ir.generic(offsets.stop, inputs, [(init, loops)], lambda _, *x: [update(*x)])[0]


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
    shape, lowest = call.shape, x.element.lowest
    if 0 in shape:
        return ir.empty(shape, x.element), ir.empty(shape, ir.i64)
    windows = Windows(rank, shape, kernel, strides, padding, dilations)
    padded = windows.pad(ir.detach(x), lowest)
    best = windows.reduce([padded], [], ir.full(shape, lowest, x.element), ir.maximum)

    area = ir.product(x.shape[-rank:])
    integer = ir.i32 if isinstance(area, int) and area < ir.i32.highest else ir.i64
    positions = windows.pad(
        ir.reshape(ir.iota([area], 0, integer), x.shape[-rank:]), integer.highest
    )

    def keep_first(
        element: ir.Value, position: ir.Value, best: ir.Value, first: ir.Value
    ) -> ir.Value:
        return ir.minimum(ir.where(is_winner(element, best), position, integer.highest), first)

    none = ir.full(shape, integer.highest, integer)
    first = windows.reduce([padded, positions], [best], none, keep_first)
    images = ir.reshape(x, (*x.shape[:-rank], area))
    # A dilated window may hold nothing but padding.
    is_inside = first < integer.highest
    indices = ir.cast(ir.where(is_inside, first, -1), ir.index)
    values = ir.gather(images, [indices], [*range(x.rank - rank), ir.INDEXED], range(x.rank), shape)
    return ir.where(is_inside, values, lowest), first


def average_pool(
    rank: int,
    call: Call,
    x: ir.Value,
    kernel: Option,
    strides: Option,
    padding: Option,
    ceil_mode: bool,
    counts_padding: bool,
    divisor: int | None,
) -> ir.Value:
    x, shape = widen(x), call.shape
    if 0 in shape:
        return ir.empty(shape, x.element)
    windows = Windows(rank, shape, kernel, strides, padding)
    sums = windows.reduce([windows.pad(x, 0)], [], ir.full(shape, 0, x.element), ir.add)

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


lowers(aten.max_pool2d_with_indices.default)(partial(max_pool, 2))
lowers(aten.max_pool3d_with_indices.default)(partial(max_pool, 3))
lowers(aten.avg_pool2d.default)(partial(average_pool, 2))
lowers(aten.avg_pool3d.default)(partial(average_pool, 3))
