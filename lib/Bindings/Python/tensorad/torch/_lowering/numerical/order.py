"""Sorting, selecting and searching. A derivative goes to the element whose index is returned."""

import math
from typing import Any

import torch

from tensorad import _ir as ir

from ..elementwise import get_common_type
from ..graph import Call
from ..indexing import take_along, to_indices
from ..own_ops import overwrite
from ..registry import lowers
from ..views import get_axis

aten = torch.ops.aten


def get_keys(x: ir.Value) -> ir.Value:
    """Constants in the order of `x`, for ops that take every integer to be signed."""
    if x.element.kind == "unsigned":
        return ir.cast(x, ir.i64) ^ int(ir.i64.lowest)
    return ir.detach(x)


def argsort(x: ir.Value, dim: int, descending: bool = False) -> ir.Value:
    keys, type = get_keys(x), ir.Type(ir.index, x.shape)
    text = f"tad.argsort {keys} axis {dim}{' descending' if descending else ''}"
    return ir.op(f"{text} : {keys.type} -> {type}", type)


def find_first(mask: ir.Value, dim: int) -> ir.Value:
    """The first position that is true, or else the size of `dim`, which is kept."""
    size = mask.shape[dim]
    positions = ir.where(mask, ir.iota(mask.shape, dim), size)
    return ir.reduce(ir.minimum, size, positions, [dim], keep_dims=True)


def find_last_so_far(mask: ir.Value, dim: int) -> ir.Value:
    """For each position, the last up to it that is true, or else 0."""
    positions = ir.where(mask, ir.iota(mask.shape, dim), 0)
    return ir.op(f"tad.cummax {positions} axis {dim} : {positions.type}", positions.type)


def select(call: Call, x: ir.Value, dim: int, indices: ir.Value) -> list[ir.Value]:
    """An op's values and indices."""
    return [ir.reshape(y, call.shape) for y in (take_along(x, dim, indices), indices)]


@lowers(aten.sort.default)
def sort(call: Call, x: ir.Value, dim: int, descending: bool) -> list[ir.Value]:
    x, dim = get_axis(x, dim)
    return select(call, x, dim, argsort(x, dim, descending))


@lowers(aten.sort.stable)
def stable_sort(call: Call, x: ir.Value, *, dim: int, descending: bool, **_: Any) -> list[ir.Value]:
    return sort(call, x, dim, descending)


@lowers(aten.topk)
def topk(call: Call, x: ir.Value, _: ir.Size, dim: int, largest: bool, __: bool) -> list[ir.Value]:
    x, dim = get_axis(x, dim)
    keys, shape = get_keys(x), call.shape or x.shape
    text = f"tad.topk {keys} axis {dim}"
    if isinstance(shape[dim], ir.Value):
        text += f" size {shape[dim]}"
    types = ir.Type(keys.element, shape), ir.Type(ir.index, shape)
    text += f"{'' if largest else ' smallest'} : {keys.type} -> {ir.join(types)}"
    return select(call, x, dim, ir.emit(text, *types)[1])


@lowers(aten.kthvalue.default)
def kthvalue(call: Call, x: ir.Value, k: ir.Size, dim: int, _: bool) -> list[ir.Value]:
    x, dim = get_axis(x, dim)
    return select(call, x, dim, ir.narrow(argsort(x, dim), dim, k - 1, 1))


def find_median(call: Call, x: ir.Value, dim: int) -> ir.Value:
    """Its place in a sort: that of the lower of two middle elements, or that of the first NaN."""
    count = ir.reduce_sum(ir.cast(ir.equal(x, x), ir.index), [dim], keep_dims=True)
    middle = ir.maximum(count - 1, 0) // 2
    if call.target.overloadpacket is aten.nanmedian:
        return middle
    return ir.where(count < x.shape[dim], count, middle)


@lowers(aten.median.dim, aten.nanmedian.dim)
def median_along(call: Call, x: ir.Value, dim: int, _: bool) -> list[ir.Value]:
    x, dim = get_axis(x, dim)
    return select(call, x, dim, take_along(argsort(x, dim), dim, find_median(call, x, dim)))


@lowers(aten.median.default, aten.nanmedian.default)
def median(call: Call, x: ir.Value) -> ir.Value:
    """With no index to follow, the elements that tie share the derivative."""
    x = ir.flatten(x)
    if not x.element.is_float:
        indices = take_along(argsort(x, 0), 0, find_median(call, x, 0))
        return ir.reshape(take_along(x, 0, indices), [])
    # This NaN is the median of no elements, and otherwise sorts behind them all.
    keys = ir.pad(ir.detach(x), [0], [1], math.nan)
    keys = ir.op(f"tad.sort {keys} axis 0 : {keys.type}", keys.type)
    value = ir.reshape(take_along(keys, 0, find_median(call, x, 0)), [])
    ties = ir.equal(x, value) | (ir.is_nan(x) & ir.is_nan(value))
    count = ir.cast(ir.reduce_sum(ir.cast(ties, ir.index), [0]), x.element)
    return overwrite(ir.reduce_sum(ir.where(ties, x, 0), [0]) / count, value)


@lowers(aten.mode.default)
def mode(call: Call, x: ir.Value, dim: int, _: bool) -> list[ir.Value]:
    """The last element of the first of the longest runs in a sort."""
    x, dim = get_axis(x, dim)
    order, places = argsort(x, dim), ir.iota(x.shape, dim)
    keys = take_along(ir.detach(x), dim, order)
    starts_run = ir.not_equal(keys, take_along(keys, dim, places - 1))
    lengths = places - find_last_so_far(starts_run, dim)
    end = find_first(ir.equal(lengths, ir.reduce_max(lengths, [dim], keep_dims=True)), dim)
    return select(call, x, dim, take_along(order, dim, end))


def search(call: Call, sequence: ir.Value, values: ir.Operand, right: bool) -> ir.Value:
    element = get_common_type(call)
    sequence = get_keys(ir.cast(sequence, element))
    values = get_keys(ir.broadcast(ir.cast(values, element), call.shape))
    type = ir.Type(ir.index, call.shape)
    text = f"tad.searchsorted {sequence}, {values}{' right' if right else ''}"
    return ir.op(f"{text} : {sequence.type}, {values.type} -> {type}", type)


@lowers(aten.searchsorted)
def searchsorted(
    call: Call,
    sequence: ir.Value,
    values: ir.Operand,
    *,
    right: bool,
    side: str | None,
    sorter: ir.Value | None,
    **_: Any,
) -> ir.Value:
    if sorter is not None:
        sequence = take_along(sequence, sequence.rank - 1, to_indices(sorter, sorter.shape[-1]))
    return search(call, sequence, values, right or side == "right")


@lowers(aten.bucketize)
def bucketize(
    call: Call, values: ir.Operand, boundaries: ir.Value, *, right: bool, **_: Any
) -> ir.Value:
    return search(call, boundaries, values, right)
