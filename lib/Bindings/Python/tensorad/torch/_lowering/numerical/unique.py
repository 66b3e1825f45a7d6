"""The distinct elements of a tensor, and its runs of equal ones."""

import torch

from tensorad import _ir as ir

from ..data_dependent import find_nonzero, get_offsets, scatter_vector
from ..graph import Call
from ..registry import lowers
from .order import argsort

aten = torch.ops.aten


def find_runs(x: ir.Value) -> tuple[ir.Value, ir.Value, ir.Value]:
    """For a vector's runs of equal elements: their starts, each element's run, their lengths."""

    def starts_run(i: ir.Value) -> ir.Value:
        before = ir.extract(x, [ir.maximum(i - 1, 0)])
        return ir.equal(i, 0) | ir.not_equal(ir.extract(x, [i]), before)

    is_start = ir.generate(x.shape, starts_run)
    (starts,) = find_nonzero(is_start)
    runs = get_offsets(is_start)[0] + ir.cast(is_start, ir.index) - 1
    ones, zeros = ir.full(x.shape, 1, ir.i64), ir.full(starts.shape, 0, ir.i64)
    return starts, runs, scatter_vector("add", ones, zeros, runs)


def pick_results(call: Call, *results: ir.Value) -> list[ir.Value | None]:
    """What was not asked for is an empty vector."""
    return [
        ir.empty([0], ir.i64) if call.get_type(i).shape == [0] else x
        for i, x in enumerate(results[: len(call.fake)])
    ]


@lowers(aten.unique_consecutive.default)
def unique_consecutive(
    call: Call, x: ir.Value, _: bool, __: bool, dim: int | None
) -> list[ir.Value | None]:
    if dim is not None and x.rank > 1:
        raise NotImplementedError("it takes no `dim`")
    flat = ir.flatten(x)
    starts, runs, counts = find_runs(flat)
    return pick_results(call, ir.take(flat, 0, starts), ir.reshape(runs, x.shape), counts)


@lowers(aten._unique.default, aten._unique2.default)
def unique(call: Call, x: ir.Value, *_: bool) -> list[ir.Value | None]:
    flat = ir.flatten(x)
    order = argsort(flat, 0)
    ascending = ir.take(flat, 0, order)
    starts, runs, counts = find_runs(ascending)
    inverse = scatter_vector("add", runs, ir.full(flat.shape, 0, ir.index), order)
    return pick_results(call, ir.take(ascending, 0, starts), ir.reshape(inverse, x.shape), counts)
