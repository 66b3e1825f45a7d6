"""Sums, extrema, moments and the softmax."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import torch

from tensorad import _ir as ir

from .graph import Call
from .registry import lowers
from .views import at_least_1d, get_axis, wrap_dim

aten = torch.ops.aten
Dims = int | Sequence[int] | None
Reduction = Callable[[ir.Value, Collection[int], bool], ir.Value]


def get_dims(x: ir.Value, dims: Dims) -> list[int]:
    """None and an empty list stand for all."""
    if isinstance(dims, int):
        dims = [dims]
    return sorted(dim % x.rank for dim in dims) if dims and x.rank else list(range(x.rank))


def reduce(
    reduction: Reduction, call: Call, x: ir.Value, dims: Dims = None, keep_dims: bool = False
) -> ir.Value:
    x = ir.cast(ir.cast(x, call.element), call.element.widened)
    return reduction(x, get_dims(x, dims), keep_dims)


def count(x: ir.Value, dims: Collection[int]) -> ir.Size:
    return ir.product(x.shape[dim] for dim in dims)


def reduce_mean(x: ir.Value, dims: Collection[int], keep_dims: bool) -> ir.Value:
    return ir.reduce_sum(x, dims, keep_dims) / ir.cast(count(x, dims), x.element)


lowers(aten.sum.default, aten.sum.dim_IntList)(partial(reduce, ir.reduce_sum))
lowers(aten.mean.default, aten.mean.dim)(partial(reduce, reduce_mean))
lowers(aten.prod.default, aten.prod.dim_int)(partial(reduce, ir.reduce_product))
# As in PyTorch, these share the derivative between ties.
lowers(aten.amax.default, aten.max.default)(partial(reduce, ir.reduce_max))
lowers(aten.amin.default, aten.min.default)(partial(reduce, ir.reduce_min))


def reduce_booleans(
    reduction: Reduction, _: Call, x: ir.Value, dims: Dims = None, keep_dims: bool = False
) -> ir.Value:
    x = ir.cast(x, ir.i1)
    return x if dims == [] else reduction(x, get_dims(x, dims), keep_dims)


lowers(aten.any.default, aten.any.dim, aten.any.dims)(partial(reduce_booleans, ir.reduce_max))
lowers(aten.all.default, aten.all.dim, aten.all.dims)(partial(reduce_booleans, ir.reduce_min))
lowers(aten._is_any_true.default)(partial(reduce_booleans, ir.reduce_max))
lowers(aten._is_all_true.default)(partial(reduce_booleans, ir.reduce_min))


def is_winner(x: ir.Value, best: ir.Value) -> ir.Value:
    return ir.equal(x, best) | ir.is_nan(x)


def find_first(reduction: Reduction, x: ir.Value, dim: int) -> ir.Value:
    """The position of the first extremum or NaN along `dim`, which is kept."""
    x = ir.detach(x)

    def get_position(element: ir.Value, best: ir.Value) -> ir.Value:
        return ir.where(
            is_winner(element, best), ir.cast(ir.loop_index(dim), ir.i64), ir.i64.highest
        )

    return ir.reduce_min(ir.elementwise(get_position, x, reduction(x, [dim], True)), [dim], True)


def find_position(
    reduction: Reduction, call: Call, x: ir.Value, dim: int | None, _: bool
) -> ir.Value:
    x = ir.flatten(x) if dim is None else at_least_1d(x)
    return ir.reshape(find_first(reduction, x, wrap_dim(dim or 0, x)), call.shape)


def find_extremum(
    reduction: Reduction, call: Call, x: ir.Value, dim: int, _: bool
) -> tuple[ir.Value, ir.Value]:
    """As in PyTorch, the derivative is that of the element at the position."""
    x, dim = get_axis(x, dim)
    first = find_first(reduction, x, dim)
    chosen = ir.elementwise(
        lambda element, i: ir.where(
            ir.equal(ir.cast(ir.loop_index(dim), ir.i64), i), element, -0.0
        ),
        x,
        first,
    )
    # -0 is the one number that leaves every sum as it is.
    values = ir.reduce(ir.add, -0.0, chosen, [dim], True)
    return ir.reshape(values, call.shape), ir.reshape(first, call.shape)


lowers(aten.argmax.default)(partial(find_position, ir.reduce_max))
lowers(aten.argmin.default)(partial(find_position, ir.reduce_min))
lowers(aten.max.dim)(partial(find_extremum, ir.reduce_max))
lowers(aten.min.dim)(partial(find_extremum, ir.reduce_min))


def squared_magnitude(x: ir.Value) -> ir.Value:
    return ir.real(x) * ir.real(x) + ir.imag(x) * ir.imag(x) if x.element.is_complex else x * x


@lowers(aten.var_mean.correction)
def variance_and_mean(
    call: Call, x: ir.Value, dims: Dims, *, correction: Any, keepdim: bool
) -> tuple[ir.Value, ir.Value]:
    x, dims = ir.cast(x, x.element.widened), get_dims(x, dims)
    mean = reduce_mean(x, dims, True)
    total = ir.reduce_sum(ir.elementwise(squared_magnitude, x - mean), dims, keepdim)
    correction = ir.cast(1 if correction is None else correction, total.element)
    freedom = ir.maximum(ir.cast(count(x, dims), total.element) - correction, 0)
    return total / freedom, ir.reshape(mean, call.shape)


@lowers(aten.var.correction)
def variance(call: Call, x: ir.Value, dims: Dims, **options: Any) -> ir.Value:
    return variance_and_mean(call, x, dims, **options)[0]


def get_shift(x: ir.Value, dims: Collection[int]) -> ir.Value:
    """What keeps exponentials from overflowing. It cancels, and so needs no derivative."""
    return ir.reduce_max(ir.detach(ir.real(x)), dims, True)


@lowers(aten._softmax.default)
def softmax(_: Call, x: ir.Value, dim: int, __: bool) -> ir.Value:
    x, dims = ir.cast(x, x.element.widened), get_dims(x, dim)
    powers = ir.math("exp", x - get_shift(x, dims))
    return powers / ir.reduce_sum(powers, dims, True)


@lowers(aten._safe_softmax.default)
def safe_softmax(call: Call, x: ir.Value, dim: int, _: Any) -> ir.Value:
    """A row that is all -inf gives zeros."""
    x, dims = ir.cast(ir.cast(x, call.element), call.element.widened), get_dims(x, dim)
    shift = get_shift(x, dims)
    is_masked = ir.equal(shift, -math.inf)
    powers = ir.math("exp", x - ir.where(is_masked, 0, shift))
    return powers / ir.where(is_masked, 1, ir.reduce_sum(powers, dims, True))


@lowers(aten._log_softmax.default)
def log_softmax(_: Call, x: ir.Value, dim: int, __: bool) -> ir.Value:
    x, dims = ir.cast(x, x.element.widened), get_dims(x, dim)
    shifted = x - get_shift(x, dims)
    return shifted - ir.math("log", ir.reduce_sum(ir.math("exp", shifted), dims, True))


@lowers(aten.logsumexp.default)
def log_sum_exp(call: Call, x: ir.Value, dims: Dims, _: bool) -> ir.Value:
    x, dims = ir.cast(x, call.element.widened), get_dims(x, dims)
    shift = get_shift(x, dims)
    shift = ir.cast(ir.where(abs(shift) < math.inf, shift, 0), x.element)
    total = ir.reduce_sum(ir.math("exp", x - shift), dims, True)
    return ir.reshape(ir.math("log", total) + shift, call.shape)
