"""Running sums, products and extrema."""

import math
from collections.abc import Callable

import torch

from tensorad import _ir as ir

from ..graph import Call
from ..registry import lowers
from ..views import get_axis
from .order import find_last_so_far, get_keys, select

aten = torch.ops.aten


def get_total_type(element: ir.ElementType) -> ir.ElementType:
    """Rounding errors build up along a running total, so like PyTorch this widens the type."""
    return {ir.f32: ir.f64, ir.complex64: ir.complex128}.get(element, element.widened)


def scan(
    call: Call, combine: Callable[..., ir.Value], start: float, x: ir.Value, dim: int
) -> ir.Value:
    x, dim = get_axis(ir.cast(x, call.element), dim)
    if 0 in x.shape:
        return x
    # Each trip then reads and writes elements that lie together.
    x, wide = ir.move_dim(x, dim, 0), get_total_type(x.element)

    def step(trip: ir.Value, total: ir.Value, totals: ir.Value) -> list[ir.Value]:
        total = ir.elementwise(combine, total, ir.cast(ir.narrow(x, 0, trip, 1), wide))
        offsets: ir.Shape = [trip, *[0] * (x.rank - 1)]
        return [total, ir.insert_slice(ir.cast(total, x.element), totals, offsets)]

    initial = ir.full((1, *x.shape[1:]), start, wide), ir.full(x.shape, 0, x.element)
    return ir.reshape(ir.move_dim(ir.for_loop(x.shape[0], initial, step)[1], 0, dim), call.shape)


@lowers(aten.cumsum.default)
def cumsum(call: Call, x: ir.Value, dim: int) -> ir.Value:
    if not call.element.is_float:
        return scan(call, ir.add, 0, x, dim)
    x, dim = get_axis(ir.cast(ir.cast(x, call.element), get_total_type(call.element)), dim)
    keys = ir.full(x.shape, 0, ir.i8)
    text = f"tad.segment_cumsum {x} by {keys} axis {dim} : {x.type}, {keys.type}"
    return ir.reshape(ir.op(text, x.type), call.shape)


@lowers(aten.cumprod.default)
def cumprod(call: Call, x: ir.Value, dim: int) -> ir.Value:
    return scan(call, ir.multiply, 1, x, dim)


def add_logs(a: ir.Value, b: ir.Value) -> ir.Value:
    """Each side of the comparison is the function itself, so a tie is no kink."""
    is_first = ir.real(a) > ir.real(b)
    high, low = ir.where(is_first, a, b), ir.where(is_first, b, a)
    # Two equal infinities have no difference.
    has_no_gap = ir.equal(ir.real(a), ir.real(b)) & ir.equal(abs(ir.real(a)), math.inf)
    return high + ir.math("log1p", ir.math("exp", ir.where(has_no_gap, 0, low - high)))


@lowers(aten.logcumsumexp.default, aten._logcumsumexp.default)
def logcumsumexp(call: Call, x: ir.Value, dim: int) -> ir.Value:
    return scan(call, add_logs, -math.inf, x, dim)


@lowers(aten.cummax.default, aten.cummin.default)
def running_extremum(call: Call, x: ir.Value, dim: int) -> list[ir.Value]:
    """At a tie PyTorch follows the last element, where `tad.cummax` would share the derivative."""
    x, dim = get_axis(x, dim)
    keys, name = get_keys(x), call.target.overloadpacket.__name__
    extrema = ir.op(f"tad.{name} {keys} axis {dim} : {keys.type}", keys.type)
    return select(call, x, dim, find_last_so_far(ir.equal(keys, extrema) | ir.is_nan(keys), dim))
