"""Ops whose result has a size that depends on elements, and counts of elements."""

from typing import Any

import torch

from tensorad import _ir as ir

from .graph import Call
from .registry import lowers
from .views import at_least_1d

aten = torch.ops.aten


def get_offsets(counts: ir.Value) -> tuple[ir.Value, ir.Value]:
    """For a vector of integers, the sum of those before each, and the sum of all."""

    def step(i: ir.Value, offsets: ir.Value, total: ir.Value) -> list[ir.Value]:
        return [ir.insert(total, offsets, [i]), total + ir.cast(ir.extract(counts, [i]), ir.index)]

    initial = [ir.empty(counts.shape, ir.index), ir.constant(0, ir.index)]
    offsets, total = ir.for_loop(counts.shape[0], initial, step)
    return offsets, total


def scatter_vector(kind: str, values: ir.Value, x: ir.Value, indices: ir.Value) -> ir.Value:
    return ir.scatter(kind, values, x, [indices], [ir.INDEXED], [0])


def find_nonzero(x: ir.Value) -> list[ir.Value]:
    """For each dimension, the coordinates of the elements that are not 0, in row-major order."""
    mask = ir.flatten(ir.cast(x, ir.i1))

    # Each position is written, and the next overwrites it unless it counts.
    def step(i: ir.Value, positions: ir.Value, count: ir.Value) -> list[ir.Value]:
        return [ir.insert(i, positions, [count]), count + ir.cast(ir.extract(mask, [i]), ir.index)]

    initial = [ir.empty(mask.shape, ir.index), ir.constant(0, ir.index)]
    positions, count = ir.for_loop(mask.shape[0], initial, step)
    rest, coordinates = ir.narrow(positions, 0, 0, count), []
    for size in reversed(x.shape[1:]):
        size = ir.maximum(size, 1)
        coordinates.append(ir.truncating_remainder(rest, size))
        rest = ir.truncating_divide(rest, size)
    return [rest, *reversed(coordinates)]


@lowers(aten.nonzero.default)
def nonzero(_: Call, x: ir.Value) -> ir.Value:
    columns = [ir.reshape(column, (*column.shape, 1)) for column in find_nonzero(x)]
    return ir.narrow(ir.concat(columns, 1), 1, 0, x.rank)


@lowers(aten.repeat_interleave.Tensor)
def repeat_positions(_: Call, counts: ir.Value, *, output_size: ir.Size | None) -> ir.Value:
    """Each position, as often as its count says."""
    counts = at_least_1d(counts)
    ir.check(counts >= 0, "a count of repeats is negative")
    offsets, total = get_offsets(counts)
    if output_size is not None:
        ir.check(ir.equal(total, output_size), "the counts of repeats do not add up to output_size")
    size = total if output_size is None else output_size
    # An element's position is the number of runs that have ended before it.
    last = offsets + ir.cast(counts, ir.index)
    ends = scatter_vector(
        "add", ir.full(counts.shape, 1, ir.index), ir.full([size + 1], 0, ir.index), last
    )
    return ir.narrow(get_offsets(ends)[0], 0, 1, size)


@lowers(aten.bincount.default)
def count_bins(call: Call, x: ir.Value, weights: ir.Value | None, least: ir.Size) -> ir.Value:
    ir.check(x >= 0, "bincount takes no negative number")
    bins = ir.cast(x, ir.index)
    size = ir.maximum(ir.extract(ir.reduce(ir.maximum, -1, bins, [0])) + 1, least)
    element = call.element
    values = (
        ir.full(x.shape, 1, element) if weights is None else ir.cast(ir.detach(weights), element)
    )
    return scatter_vector("add", values, ir.full([size], 0, element), bins)


@lowers(aten.histc.default)
def histogram(call: Call, x: ir.Value, count: int, lowest: Any, highest: Any) -> ir.Value:
    element = x.element.widened if x.element.is_float else ir.f64
    x = ir.cast(ir.detach(ir.flatten(x)), element)
    low, high = ir.cast(lowest, element), ir.cast(highest, element)
    if lowest == highest and 0 not in x.shape:
        low, high = ir.extract(ir.reduce_min(x, [0])), ir.extract(ir.reduce_max(x, [0]))
        margin = ir.cast(ir.equal(low, high), element)
        low, high = low - margin, high + margin

    def find_bin(a: ir.Value) -> ir.Value:
        bin = ir.minimum(ir.cast((a - low) * count / (high - low), ir.index), count - 1)
        return ir.where((a >= low) & (a <= high), bin, -1)

    ones, zeros = ir.full(x.shape, 1, ir.i64), ir.full(call.shape, 0, ir.i64)
    return scatter_vector("add", ones, zeros, ir.elementwise(find_bin, x))
