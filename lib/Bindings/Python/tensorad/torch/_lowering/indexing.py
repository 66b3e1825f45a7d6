"""Reads and writes at positions that are data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from tensorad import _ir as ir

from .data_dependent import find_nonzero
from .graph import Call
from .registry import lowers
from .views import at_least_1d, get_axis

aten = torch.ops.aten


def to_indices(positions: ir.Value, size: ir.Size, wraps: bool = False) -> ir.Value:
    """A gather would skip a negative index, so it becomes one that fails the check."""

    def convert(position: ir.Value) -> ir.Value:
        position = ir.cast(position, ir.index)
        if wraps:
            position = ir.where(position < 0, position + size, position)
        return ir.where(position < 0, size, position)

    return ir.elementwise(convert, positions)


@lowers(aten.embedding.default)
def embedding(
    call: Call, table: ir.Value, ids: ir.Value, padding: int, by_frequency: bool, _: bool
) -> ir.Value:
    options = [f"padding_idx = {padding}"] * (padding >= 0) + ["scale_grad_by_freq"] * by_frequency
    type = ir.Type(table.element, call.shape)
    text = f"tad.embedding {table}[{ids}] {{{ir.join(options)}}}"
    return ir.op(f"{text} : {table.type}, {ids.type} -> {type}", type)


@lowers(aten.index_select.default)
def index_select(call: Call, x: ir.Value, dim: int, positions: ir.Value) -> ir.Value:
    x, dim = get_axis(x, dim)
    return ir.reshape(ir.take(x, dim, to_indices(at_least_1d(positions), x.shape[dim])), call.shape)


def along(dim: int, rank: int) -> list[int]:
    """The coordinates of an access in which only `dim` is indexed."""
    return [ir.INDEXED if d == dim else d for d in range(rank)]


def get_corner(x: ir.Value, shape: ir.Shape, whole_dim: int | None = None) -> ir.Value:
    sizes = [x.shape[dim] if dim == whole_dim else size for dim, size in enumerate(shape)]
    return ir.extract_slice(x, [0] * x.rank, sizes)


def take_along(x: ir.Value, dim: int, indices: ir.Value) -> ir.Value:
    x = get_corner(x, indices.shape, dim)
    return ir.gather(x, [indices], along(dim, x.rank), range(x.rank), indices.shape)


@lowers(aten.gather.default)
def gather(call: Call, x: ir.Value, dim: int, positions: ir.Value, **_: bool) -> ir.Value:
    if 0 in positions.shape:
        return ir.empty(call.shape, x.element)
    x, dim = get_axis(x, dim)
    indices = to_indices(at_least_1d(positions), x.shape[dim])
    return ir.reshape(take_along(x, dim, indices), call.shape)


def combine_into(kind: str, values: ir.Value, x: ir.Value, *addressing: Any) -> ir.Value:
    """A scatter in a type in which it has PyTorch's meaning and precision."""
    element = ir.i64 if x.element.kind in ("bool", "unsigned") else x.element.widened
    result = ir.scatter(kind, ir.cast(values, element), ir.cast(x, element), *addressing)
    return ir.cast(result, x.element)


def scatter_along(
    x: ir.Value, dim: int, indices: ir.Value, values: ir.Value, kind: str, keeps: bool
) -> ir.Value:
    """`keeps` says whether an element of `x` that is hit takes part."""
    addressing = [indices], along(dim, x.rank), range(x.rank)
    if kind == "set":
        # Only the last write to an element counts, also in the derivative.
        nobody = ir.full(x.shape, -1, ir.index)
        last = ir.scatter("max", ir.iota(indices.shape, dim), nobody, *addressing)
        return ir.where(last < 0, x, take_along(values, dim, last))
    zeros, ones = ir.full(x.shape, 0, ir.i64), ir.full(indices.shape, 1, ir.i64)
    counts = ir.scatter("add", ones, zeros, *addressing) if kind == "mean" or not keeps else zeros
    if not keeps:
        neutral = {"max": x.element.lowest, "min": x.element.highest, "mul": 1}.get(kind, 0)
        x = ir.where(counts > 0, neutral, x)
    result = combine_into("add" if kind == "mean" else kind, values, x, *addressing)
    if kind != "mean":
        return result
    counts = ir.cast(ir.maximum(counts + int(keeps), 1), x.element)
    return result // counts if x.element.is_integer else result / counts


KINDS = {"sum": "add", "prod": "mul", "multiply": "mul", "amax": "max", "amin": "min"}


@lowers(aten.scatter.src, aten.scatter.value, aten.scatter.reduce, aten.scatter.value_reduce)
@lowers(aten.scatter_reduce.two)
def scatter(
    call: Call,
    x: ir.Value,
    dim: int,
    positions: ir.Value,
    source: Any,
    reduce: str = "set",
    *,
    include_self: bool = True,
) -> ir.Value:
    if 0 in positions.shape:
        return x
    x, dim = get_axis(x, dim)
    indices, source = to_indices(at_least_1d(positions), x.shape[dim]), ir.cast(source, x.element)
    if source.is_tensor:
        values = get_corner(at_least_1d(source), indices.shape)
    else:
        values = ir.broadcast(source, indices.shape)
    corner = get_corner(x, indices.shape, dim)
    corner = scatter_along(corner, dim, indices, values, KINDS.get(reduce, reduce), include_self)
    return ir.reshape(ir.insert_slice(corner, x, [0] * x.rank), call.shape)


lowers(aten.scatter_add.default)(partial(scatter, reduce="add"))


@dataclass
class Access:
    """The elements of `x` at `indices`, which have one shape and address the dimensions `dims`."""

    x: ir.Value
    dims: Sequence[int]
    indices: Sequence[ir.Value]

    def __post_init__(self) -> None:
        # As in NumPy, the dimensions of the indices come first unless `dims` are adjacent.
        first = self.dims[0] if self.dims[-1] - self.dims[0] < len(self.dims) else 0
        self.index_dims = range(first, first + self.indices[0].rank)
        others = [dim for dim in range(self.x.rank) if dim not in self.dims]
        self.coordinates = [ir.INDEXED] * self.x.rank
        for place, dim in enumerate(others):
            self.coordinates[dim] = place if place < first else place + len(self.index_dims)
        self.shape = [self.x.shape[dim] for dim in others]
        self.shape[first:first] = self.indices[0].shape

    def read(self) -> ir.Value:
        return ir.gather(self.x, self.indices, self.coordinates, self.index_dims, self.shape)

    def add(self, values: ir.Value) -> ir.Value:
        values = ir.broadcast(values, self.shape)
        return combine_into("add", values, self.x, self.indices, self.coordinates, self.index_dims)

    def write(self, values: ir.Value) -> ir.Value:
        """Only the last write to an element counts, also in the derivative."""
        x, first, count = self.x, self.index_dims.start, ir.product(self.indices[0].shape)
        nobody = ir.full([x.shape[dim] for dim in self.dims], -1, ir.index)
        indices = list(map(ir.flatten, self.indices))
        last = ir.scatter("max", ir.iota([count]), nobody, indices, [ir.INDEXED] * nobody.rank, [0])
        merged = (*self.shape[:first], count, *self.shape[self.index_dims.stop :])
        values = ir.reshape(ir.broadcast(values, self.shape), merged)
        coordinates = [dim for dim in range(x.rank) if dim not in self.dims]
        coordinates.insert(first, ir.INDEXED)
        written = ir.gather(values, [last], coordinates, self.dims, x.shape)
        spread = [size if dim in self.dims else 1 for dim, size in enumerate(x.shape)]
        return ir.where(ir.reshape(last, spread) < 0, x, written)


def put_at(x: ir.Value, dim: int, indices: Sequence[ir.Value], values: ir.Value) -> ir.Value:
    return Access(x, range(dim, dim + len(indices)), indices).write(values)


def is_mask(index: ir.Value | None) -> bool:
    return index is not None and index.element in (ir.i1, ir.u8)


def make_access(x: ir.Value, subscripts: Sequence[ir.Value | None]) -> Access:
    dims, indices, dim = [], [], 0
    for subscript in subscripts:
        if subscript is None:
            dim += 1
            continue
        for positions in find_nonzero(subscript) if is_mask(subscript) else [subscript]:
            dims.append(dim)
            indices.append(to_indices(positions, x.shape[dim], wraps=True))
            dim += 1
    shape = ir.get_broadcast_shape(*(index.shape for index in indices))
    return Access(x, dims, [ir.broadcast(index, shape) for index in indices])


@lowers(aten.index.Tensor, aten._unsafe_index.Tensor)
def index(_: Call, x: ir.Value, subscripts: Sequence[ir.Value | None]) -> ir.Value:
    return make_access(x, subscripts).read()


@lowers(aten.masked_select.default)
def masked_select(_: Call, x: ir.Value, mask: ir.Value) -> ir.Value:
    shape = ir.get_broadcast_shape(x.shape, mask.shape)
    x, mask = (ir.flatten(ir.broadcast(operand, shape)) for operand in (x, mask))
    return ir.take(x, 0, *find_nonzero(mask))


@lowers(aten.index_put.default, aten._unsafe_index_put.default, aten._index_put_impl.default)
def index_put(
    _: Call,
    x: ir.Value,
    subscripts: Sequence[ir.Value | None],
    values: ir.Value,
    adds: bool,
    *__: bool,
) -> ir.Value:
    values = ir.cast(values, x.element)
    given = [(dim, index) for dim, index in enumerate(subscripts) if index is not None]
    if len(given) == 1 and is_mask(given[0][1]):
        # If all that the mask picks get the same values, no size depends on it.
        ((dim, mask),) = given
        rest = x.rank - dim - mask.rank
        if all(size == 1 for size in values.shape[: max(values.rank - rest, 0)]):
            mask = ir.reshape(ir.cast(mask, ir.i1), (*mask.shape, *[1] * rest))
            values = ir.reshape(values, values.shape[max(values.rank - rest, 0) :])
            return ir.where(mask, x + values if adds else values, x)
    if not x.rank:
        x = at_least_1d(x)
        return ir.reshape(index_put(_, x, subscripts, values, adds), ())
    access = make_access(x, subscripts)
    values = ir.reshape(values, values.shape[max(values.rank - len(access.shape), 0) :])
    return access.add(values) if adds else access.write(values)


def access_slices(x: ir.Value, dim: int, positions: ir.Value, wraps: bool = False) -> Access:
    x, dim = get_axis(x, dim)
    return Access(x, [dim], [to_indices(at_least_1d(positions), x.shape[dim], wraps)])


@lowers(aten.index_add.default)
def index_add(
    call: Call, x: ir.Value, dim: int, positions: ir.Value, values: ir.Value, *, alpha: Any
) -> ir.Value:
    values = values if alpha == 1 else values * ir.cast(alpha, values.element)
    return ir.reshape(access_slices(x, dim, positions).add(values), call.shape)


@lowers(aten.index_copy.default)
def index_copy(
    call: Call, x: ir.Value, dim: int, positions: ir.Value, values: ir.Value
) -> ir.Value:
    return ir.reshape(access_slices(x, dim, positions).write(values), call.shape)


@lowers(aten.index_fill.int_Scalar, aten.index_fill.int_Tensor)
def index_fill(call: Call, x: ir.Value, dim: int, positions: ir.Value, value: Any) -> ir.Value:
    access = access_slices(x, dim, positions, wraps=True)
    return ir.reshape(access.write(ir.cast(value, x.element)), call.shape)
