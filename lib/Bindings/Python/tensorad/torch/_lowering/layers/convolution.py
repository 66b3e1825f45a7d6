"""Convolutions of any rank."""

from collections.abc import Sequence
from typing import Any, TypeVar

import torch

from tensorad import _ir as ir

from ..graph import Call
from ..products import widen
from ..registry import lowers
from ..views import pad_or_crop

aten = torch.ops.aten
T = TypeVar("T")


def expand_option(option: Sequence[T], rank: int) -> list[T]:
    """One number stands for every dimension."""
    return list(option) * rank if len(option) == 1 else list(option)


def slide(position: int, offset: int, stride: int, dilation: int) -> str:
    """A coordinate in an image, from the loops over windows and over a window's elements."""
    if not isinstance(stride, int) or not isinstance(dilation, int):
        raise NotImplementedError("a stride or a dilation must be static")
    return f"d{position} * {stride} + d{offset} * {dilation}"


def split_channels(x: ir.Value, dim: int, groups: ir.Size) -> ir.Value:
    return ir.reshape(x, (*x.shape[:dim], groups, x.shape[dim] // groups, *x.shape[dim + 1 :]))


def correlate(
    x: ir.Value,
    weight: ir.Value,
    init: ir.Value,
    strides: Sequence[int],
    dilations: Sequence[int],
    groups: ir.Size,
) -> ir.Value:
    """init[n, f, i] += x[n, c, stride * i + dilation * k] * weight[f, c, k], in each group."""
    if 0 in (*init.shape, *weight.shape):
        return init
    rank, shape = len(strides), init.shape
    if groups != 1:
        x, weight = split_channels(x, 1, groups), split_channels(weight, 0, groups)
        init = split_channels(init, 1, groups)
    n, *g, f = range(init.rank - rank)
    positions, c = range(f + 1, init.rank), init.rank
    offsets = range(c + 1, c + 1 + rank)
    image: ir.Indexed = x, [n, *g, c, *map(slide, positions, offsets, strides, dilations)]
    filters = weight, [*g, f, c, *offsets]
    return ir.reshape(ir.contract(offsets.stop, image, filters, (init, range(c))), shape)


def dilate(weight: ir.Value, dilations: Sequence[int]) -> ir.Value:
    sizes = [(size - 1) * step + 1 for size, step in zip(weight.shape[2:], dilations, strict=True)]
    zeros = ir.full((*weight.shape[:2], *sizes), 0, weight.element)
    return ir.insert_slice(weight, zeros, [0] * weight.rank, [1, 1, *dilations])


def correlate_transposed(
    x: ir.Value, weight: ir.Value, strides: Sequence[int], groups: ir.Size
) -> ir.Value:
    """y[n, f, stride * i + k] += x[n, c, i] * weight[c, f, k], with no overlapping writes.

    With k = stride * m + r, each phase r is a channel of one convolution without a stride:
    y[n, f, stride * t + r] += x[n, c, t - m] * weight[c, f, stride * m + r].
    """
    rank, (channels, filters, *kernel) = len(strides), weight.shape
    taps = [(size + stride - 1) // stride for size, stride in zip(kernel, strides, strict=True)]
    slack = [m * stride - size for m, stride, size in zip(taps, strides, kernel, strict=True)]
    weight = ir.pad(weight, [0] * weight.rank, [0, 0, *slack])
    pairs = [size for pair in zip(taps, strides, strict=True) for size in pair]
    weight = ir.reshape(weight, (groups, channels // groups, filters, *pairs))
    m, r = range(3, weight.rank, 2), range(4, weight.rank, 2)
    weight = ir.transpose(ir.flip(weight, m), [0, 2, *r, 1, *m])
    phased = ir.product([groups, filters, *strides])
    weight = ir.reshape(weight, (phased, channels // groups, *taps))

    reach = [0, 0, *(count - 1 for count in taps)]
    batch, _, *counts = (size + extra for size, extra in zip(x.shape, reach, strict=True))
    zeros = ir.full((batch, phased, *counts), 0, x.element)
    y = correlate(ir.pad(x, reach, reach), weight, zeros, [1] * rank, [1] * rank, groups)

    y = ir.reshape(y, (batch, groups * filters, *strides, *counts))
    y = ir.transpose(y, [0, 1, *(2 + dim + side for dim in range(rank) for side in (rank, 0))])
    sizes = (count * stride for count, stride in zip(counts, strides, strict=True))
    return ir.reshape(y, (batch, groups * filters, *sizes))


def convolve(
    x: ir.Value,
    weight: ir.Value,
    bias: ir.Value | None,
    shape: ir.Shape,
    strides: Sequence[int],
    padding: ir.Shape,
    dilations: Sequence[int],
    is_transposed: bool,
    _: ir.Shape,
    groups: ir.Size,
    *__: bool,
) -> ir.Value:
    """The result's `shape` takes the place of the output padding."""
    x, weight, rank = widen(x), widen(weight), weight.rank - 2
    if 0 in shape:
        return ir.empty(shape, x.element)
    strides, dilations = expand_option(strides, rank), expand_option(dilations, rank)
    padding = [0, 0, *expand_option(padding, rank)]
    if bias is not None:
        bias = ir.reshape(ir.cast(bias, x.element), (*bias.shape, *[1] * rank))
    if is_transposed:
        y = correlate_transposed(x, dilate(weight, dilations), strides, groups)
        sizes = zip(shape[2:], y.shape[2:], padding[2:], strict=True)
        high = [0, 0, *(wanted - size + cut for wanted, size, cut in sizes)]
        y = ir.with_shape(pad_or_crop(y, [-cut for cut in padding], high), shape)
        return y if bias is None else y + bias
    init = ir.full(shape, 0, x.element) if bias is None else ir.broadcast(bias, shape)
    return correlate(ir.pad(x, padding, padding), weight, init, strides, dilations, groups)


@lowers(aten.convolution.default, aten._convolution.default)
def convolution(
    call: Call, x: ir.Value, weight: ir.Value, bias: ir.Value | None, *options: Any
) -> ir.Value:
    return convolve(x, weight, bias, call.shape, *options)


@lowers(aten.convolution_backward.default)
def convolution_backward(
    _: Call, cotangent: ir.Value, x: ir.Value, weight: ir.Value, __: Any, *rest: Any
) -> list[ir.Value | None]:
    """A model that takes a gradient itself has this op."""
    (*options, is_wanted), cotangent = rest, widen(cotangent)
    gradients = ir.vjp(
        lambda x, weight: convolve(x, weight, None, cotangent.shape, *options),
        [x, weight],
        cotangent,
    )
    gradients.append(ir.reduce_sum(cotangent, [0, *range(2, cotangent.rank)]))
    return [g if wanted else None for g, wanted in zip(gradients, is_wanted, strict=True)]
