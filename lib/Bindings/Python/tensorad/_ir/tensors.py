"""Ops that only move elements."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate

from tensorad import _ir as ir

from .arithmetic import get_factors
from .builder import emit, join, join_types, op, region
from .types import ElementType, Shape, Size, Type, index
from .values import Operand, Value


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sorted(sizes, key=lambda size: isinstance(size, Value)):
        if size == 0:
            return 0
        result = result * size
    return result


def get_dynamic_sizes(shape: Shape) -> list[Value]:
    return [size for size in shape if isinstance(size, Value)]


def empty(shape: Shape, element: ElementType) -> Value:
    type = Type(element, tuple(shape))
    return op(f"tensor.empty({join(get_dynamic_sizes(shape))}) : {type}", type)


def with_shape(x: Value, shape: Shape) -> Value:
    """`x`, of which the caller knows that it has these sizes."""
    if x.shape == tuple(shape):
        return x
    assert len(shape) == x.rank, f"{x!r} cannot have the shape {shape}"
    type = Type(x.element, tuple(shape))
    if str(type) == str(x.type):
        return Value(x.name, x.element, tuple(shape))
    return op(f"tensor.cast {x} : {x.type} to {type}", type)


def factorize(shape: Shape) -> tuple[int, frozenset[tuple[Value, int]]]:
    factors = [factor for size in shape for factor in get_factors(size)]
    number = math.prod(factor for factor in factors if isinstance(factor, int))
    return number, frozenset(Counter(get_dynamic_sizes(factors)).items())


def match_dims(old: Shape, new: Shape) -> list[tuple[range, range]]:
    """Cuts both shapes into as many runs as it can, pairs of which have equally many elements."""
    cuts = {(0, 0), (len(old), len(new))}
    old_parts, new_parts = (
        [(factorize(shape[:dim]), factorize(shape[dim:])) for dim in range(1, len(shape))]
        for shape in (old, new)
    )
    for i, (before, after) in enumerate(old_parts, 1):
        cuts |= {(i, j) for j, (a, b) in enumerate(new_parts, 1) if a == before or b == after}
    chain = [(0, 0)]
    for i, j in sorted(cuts):
        if i > chain[-1][0] and j > chain[-1][1]:
            chain.append((i, j))
    return [(range(i, k), range(j, m)) for (i, j), (k, m) in zip(chain, chain[1:], strict=False)]


def format_groups(groups: Iterable[Iterable[int]]) -> str:
    return f"[{join(f'[{join(group)}]' for group in groups)}]"


def merge_sizes(shape: Shape, groups: Iterable[range]) -> list[Size]:
    return [product(shape[dim] for dim in group) for group in groups]


def reshape(x: Value, shape: Shape) -> Value:
    """A collapse and then an expansion, each of as few dimensions as it can be."""
    shape = tuple(shape)
    if x.shape == shape:
        return x
    if 0 in x.shape or 0 in shape:
        return empty(shape, x.element)
    if not shape:
        x = with_shape(x, [1] * x.rank)
    pairs = match_dims(x.shape, shape) if x.rank and shape else []
    if len(pairs) < x.rank:
        groups = [old for old, _ in pairs]
        type = Type(x.element, merge_sizes(x.shape, groups))
        x = op(f"tensor.collapse_shape {x} {format_groups(groups)} : {x.type} into {type}", type)
    if len(pairs) < len(shape):
        groups = [new for _, new in pairs]
        sizes = shape if pairs else [1] * len(shape)
        x, type = with_shape(x, merge_sizes(shape, groups)), Type(x.element, sizes)
        text = f"tensor.expand_shape {x} {format_groups(groups)} output_shape [{join(sizes)}]"
        x = op(f"{text} : {x.type} into {type}", type)
    return with_shape(x, shape)


def flatten(x: Value) -> Value:
    return reshape(x, [product(x.shape)])


def move_dim(x: Value, source: int, destination: int) -> Value:
    order = [dim for dim in range(x.rank) if dim != source % x.rank]
    order.insert(destination % x.rank, source % x.rank)
    return ir.transpose(x, order)


def format_slice(offsets: Shape, sizes: Shape, strides: Shape | None) -> str:
    return f"[{join(offsets)}] [{join(sizes)}] [{join(strides or [1] * len(sizes))}]"


def extract_slice(x: Value, offsets: Shape, sizes: Shape, strides: Shape | None = None) -> Value:
    if 0 in sizes:
        return empty(sizes, x.element)
    if tuple(sizes) == x.shape and all(offset == 0 for offset in offsets):
        return x
    type = Type(x.element, tuple(sizes))
    place = format_slice(offsets, sizes, strides)
    return op(f"tensor.extract_slice {x}{place} : {x.type} to {type}", type)


def insert_slice(part: Value, x: Value, offsets: Shape, strides: Shape | None = None) -> Value:
    if 0 in part.shape:
        return x
    if part.shape == x.shape:
        return part
    place = format_slice(offsets, part.shape, strides)
    return op(f"tensor.insert_slice {part} into {x}{place} : {part.type} into {x.type}", x.type)


def narrow(x: Value, dim: int, start: Size, size: Size, step: Size = 1) -> Value:
    """A slice along one dimension."""
    offsets: list[Size] = [0] * x.rank
    strides: list[Size] = [1] * x.rank
    sizes = list(x.shape)
    offsets[dim], sizes[dim], strides[dim] = start, size, step
    return extract_slice(x, offsets, sizes, strides)


def format_position(position: Shape) -> str:
    return join(ir.cast(coordinate, index) for coordinate in position)


def from_scalar(x: Value) -> Value:
    type = Type(x.element, ())
    return op(f"tensor.from_elements {x} : {type}", type)


def extract(x: Value, position: Shape = ()) -> Value:
    return op(f"tensor.extract {x}[{format_position(position)}] : {x.type}", x.element)


def insert(scalar: Value, x: Value, position: Shape = ()) -> Value:
    return op(f"tensor.insert {scalar} into {x}[{format_position(position)}] : {x.type}", x.type)


def concat(parts: Sequence[Value], dim: int) -> Value:
    dim %= parts[0].rank
    parts = [part for part in parts if part.shape[dim] != 0] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    *_, total = accumulate(part.shape[dim] for part in parts)
    shape = list(ir.get_broadcast_shape(*(part.shape for part in parts)))
    shape[dim] = total
    type = Type(parts[0].element, shape)
    return op(f"tensor.concat dim({dim}) {join(parts)} : ({join_types(parts)}) -> {type}", type)


def pad(x: Value, low: Shape, high: Shape, scalar: Operand = 0) -> Value:
    """No amount may be negative."""
    if all(amount == 0 for amount in (*low, *high)):
        return x
    shape = [size + (a + b) for size, a, b in zip(x.shape, low, high, strict=True)]
    if 0 in x.shape:
        return ir.full(shape, scalar, x.element)
    scalar, type = ir.cast(scalar, x.element), Type(x.element, shape)
    with region(*[index] * x.rank) as block:
        emit(f"tensor.yield {scalar} : {x.element}")
    amounts = f"low[{join(low)}] high[{join(high)}]"
    return op(f"tensor.pad {x} {amounts} {block} : {x.type} to {type}", type)


def flip(x: Value, dims: Collection[int]) -> Value:
    last = {dim: x.shape[dim] - 1 for dim in dims if x.shape[dim] != 1}
    if not last or 0 in x.shape:
        return x
    if not get_dynamic_sizes(list(last.values())):
        source: ir.Indexed = x, [f"{last[d]} - d{d}" if d in last else d for d in range(x.rank)]
        return ir.copy_indexed(source, x.shape)

    def read(*position: Value) -> Value:
        return extract(x, [last[d] - i if d in last else i for d, i in enumerate(position)])

    return ir.generate(x.shape, read)
