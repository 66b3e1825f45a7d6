"""Ops that copy, convert, reshape, slice or join. A view is a value like any other."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch

from tensorad import _ir as ir

from .dtypes import get_element
from .graph import Call
from .registry import lowers

aten = torch.ops.aten
# PyTorch writes an open end of a slice as this.
LARGEST = 2**63 - 1


def wrap_dim(dim: int, x: ir.Value) -> int:
    """A tensor of rank 0 takes the dimensions 0 and -1."""
    return dim % max(x.rank, 1)


def at_least_1d(x: ir.Value) -> ir.Value:
    return x if x.rank else ir.reshape(x, [1])


def get_axis(x: ir.Value, dim: int) -> tuple[ir.Value, int]:
    """`x` with at least one dimension, and `dim` counted from its first."""
    return at_least_1d(x), wrap_dim(dim, x)


# Autograd's own `detach` stays in a graph wherever it saved a tensor, and cuts nothing there.
@lowers(aten.alias, aten.clone, aten.detach, aten._to_copy, aten.lift_fresh, aten.lift_fresh_copy)
def identity(_: Call, x: ir.Value) -> ir.Value:
    return x


@lowers(aten.copy.default)
def copy(call: Call, _: ir.Value, source: Any, *__: Any) -> ir.Value:
    return ir.broadcast(ir.cast(source, call.element), call.shape)


@lowers(torch.ops.prims.convert_element_type.default)
def convert(_: Call, x: ir.Value, *__: Any) -> ir.Value:
    return x


lowers(aten._conj, aten._conj_physical, aten.conj_physical)(lambda _, x: ir.conj(x))


@lowers(aten.view.dtype)
def reinterpret(_: Call, x: ir.Value, dtype: Any) -> ir.Value:
    element = get_element(dtype)
    if element == x.element:
        return x
    if element.bits != x.element.bits or element.is_complex or x.element.is_complex:
        raise NotImplementedError("only a real dtype can be viewed as another, of the same size")
    return ir.bitcast(ir.detach(x), element)


@lowers(aten.view.default, aten._unsafe_view.default, aten._reshape_alias.default)
@lowers(aten._reshape_copy.default, aten.squeeze, aten.unsqueeze)
def reshape(call: Call, x: ir.Value, *_: Any) -> ir.Value:
    return ir.reshape(x, call.shape)


@lowers(aten.expand.default)
def expand(call: Call, x: ir.Value, *_: Any, **__: Any) -> ir.Value:
    return ir.broadcast(x, call.shape)


@lowers(aten.repeat.default)
def repeat(call: Call, x: ir.Value, counts: Sequence[ir.Size]) -> ir.Value:
    sizes = (1,) * (len(counts) - x.rank) + x.shape
    x = ir.reshape(x, [n for size in sizes for n in (1, size)])
    copies = ir.broadcast(x, [n for pair in zip(counts, sizes, strict=True) for n in pair])
    return ir.reshape(copies, call.shape)


@lowers(aten.permute.default)
def permute(_: Call, x: ir.Value, dims: Sequence[int]) -> ir.Value:
    return ir.transpose(x, [wrap_dim(dim, x) for dim in dims])


@lowers(aten.transpose.int, aten.t.default)
def transpose(_: Call, x: ir.Value, first: int = 0, second: int = -1) -> ir.Value:
    swap = {wrap_dim(first, x): wrap_dim(second, x), wrap_dim(second, x): wrap_dim(first, x)}
    return ir.transpose(x, [swap.get(dim, dim) for dim in range(x.rank)])


@lowers(aten.flip.default)
def flip(_: Call, x: ir.Value, dims: Sequence[int]) -> ir.Value:
    return ir.flip(x, [wrap_dim(dim, x) for dim in dims]) if x.rank else x


def wrap_index(position: ir.Size, size: ir.Size) -> ir.Size:
    return ir.where(position < 0, position + size, position)


def clamp_bound(bound: ir.Size, size: ir.Size) -> ir.Size:
    if bound in (size, LARGEST):
        return size
    if isinstance(bound, int):
        return ir.maximum(size + bound, 0) if bound < 0 else bound and ir.minimum(bound, size)
    return ir.minimum(ir.maximum(wrap_index(bound, size), 0), size)


@lowers(aten.slice.Tensor)
def take_slice(
    call: Call, x: ir.Value, dim: int, start: ir.Size | None, end: ir.Size | None, step: ir.Size
) -> ir.Value:
    start = 0 if start is None else clamp_bound(start, x.shape[dim])
    if call.has_shape:
        return ir.narrow(x, dim, start, call.shape[dim], step)
    end = clamp_bound(LARGEST if end is None else end, x.shape[dim])
    return ir.narrow(x, dim, start, (ir.maximum(end - start, 0) + (step - 1)) // step, step)


def put_slice(part: ir.Value, x: ir.Value, dim: int, start: ir.Size, step: ir.Size = 1) -> ir.Value:
    offsets: list[ir.Size] = [0] * x.rank
    strides: list[ir.Size] = [1] * x.rank
    sizes = list(x.shape)
    offsets[dim], sizes[dim], strides[dim] = start, part.shape[dim], step
    return ir.insert_slice(ir.broadcast(ir.cast(part, x.element), sizes), x, offsets, strides)


@lowers(aten.slice_scatter.default)
def slice_scatter(
    _: Call, x: ir.Value, part: ir.Value, dim: int, start: ir.Size | None, __: Any, step: ir.Size
) -> ir.Value:
    return put_slice(part, x, dim, 0 if start is None else clamp_bound(start, x.shape[dim]), step)


def drop_dim(x: ir.Value, dim: int) -> ir.Value:
    return ir.reshape(x, [size for d, size in enumerate(x.shape) if d != dim % x.rank])


@lowers(aten.select.int)
def select(_: Call, x: ir.Value, dim: int, position: ir.Size) -> ir.Value:
    return drop_dim(ir.narrow(x, dim, wrap_index(position, x.shape[dim]), 1), dim)


@lowers(aten.select_scatter.default)
def select_scatter(_: Call, x: ir.Value, part: ir.Value, dim: int, position: ir.Size) -> ir.Value:
    dim = wrap_dim(dim, x)
    part = ir.reshape(part, (*part.shape[:dim], 1, *part.shape[dim:]))
    return put_slice(part, x, dim, wrap_index(position, x.shape[dim]))


@lowers(aten.split_with_sizes.default, aten.split.Tensor)
def split(call: Call, x: ir.Value, _: Any, dim: int) -> list[ir.Value]:
    sizes = [call.symbols.get_size(part.shape[dim]) for part in call.fake]
    starts = accumulate(sizes, initial=0)
    return [ir.narrow(x, dim, start, size) for size, start in zip(sizes, starts, strict=False)]


@lowers(aten.cat.default)
def concatenate(call: Call, parts: Sequence[ir.Value], dim: int) -> ir.Value:
    if 0 in call.shape:
        return ir.empty(call.shape, call.element)
    # An empty vector may join tensors of any rank.
    return ir.concat([ir.cast(x, call.element) for x in parts if 0 not in x.shape], dim)


@lowers(aten.constant_pad_nd.default)
def pad(call: Call, x: ir.Value, amounts: Sequence[ir.Size], value: Any) -> ir.Value:
    amounts = [*amounts, *[0] * (2 * x.rank - len(amounts))][::-1]
    return pad_or_crop(x, amounts[1::2], amounts[::2], value)


def pad_or_crop(x: ir.Value, low: ir.Shape, high: ir.Shape, value: ir.Operand = 0) -> ir.Value:
    shape = [size + (a + b) for size, a, b in zip(x.shape, low, high, strict=True)]
    x = ir.pad(x, [ir.maximum(n, 0) for n in low], [ir.maximum(n, 0) for n in high], value)
    return ir.extract_slice(x, [ir.maximum(-n, 0) for n in low], shape)


@lowers(aten.diagonal.default)
def diagonal(call: Call, x: ir.Value, offset: int, rows: int, columns: int) -> ir.Value:
    rows, columns, count = wrap_dim(rows, x), wrap_dim(columns, x), call.shape[-1]
    x = ir.narrow(x, rows, ir.minimum(max(-offset, 0), x.shape[rows]), count)
    x = ir.narrow(x, columns, ir.minimum(max(offset, 0), x.shape[columns]), count)
    others = iter(range(x.rank))
    loops = [x.rank - 2 if dim in (rows, columns) else next(others) for dim in range(x.rank)]
    return ir.copy_indexed((x, loops), call.shape)


@lowers(aten.diagonal_scatter.default)
def diagonal_scatter(
    _: Call, x: ir.Value, values: ir.Value, offset: int, rows: int, columns: int
) -> ir.Value:
    if 0 in values.shape:
        return x
    rows, columns = wrap_dim(rows, x), wrap_dim(columns, x)
    # Each row gets its element of the diagonal.
    before = ir.minimum(max(-offset, 0), x.shape[rows])
    after, others = x.shape[rows] - before - values.shape[-1], [0] * (values.rank - 1)
    values = ir.pad(ir.cast(values, x.element), [*others, before], [*others, after])
    loops = range(x.rank)
    by_row = values, [*(dim for dim in loops if dim not in (rows, columns)), rows]

    def choose(old: ir.Value, new: ir.Value, _: ir.Value) -> list[ir.Value]:
        return [ir.where(ir.equal(ir.loop_index(rows) + offset, ir.loop_index(columns)), new, old)]

    return ir.generic(
        x.rank, [(x, loops), by_row], [(ir.empty(x.shape, x.element), loops)], choose
    )[0]


@lowers(aten.unfold.default, aten.unfold_copy.default)
def unfold(call: Call, x: ir.Value, dim: int, size: int, step: int) -> ir.Value:
    if not x.rank:
        return ir.narrow(at_least_1d(x), 0, 0, size)
    dim = wrap_dim(dim, x)
    dims = [f"d{d} * {step} + d{x.rank}" if d == dim else d for d in range(x.rank)]
    return ir.copy_indexed((x, dims), call.shape)
