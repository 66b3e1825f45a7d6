"""Reads and writes at positions that are data.

A negative index stands for no element, and one that is too large is an error at run time.
"""

from collections.abc import Iterable, Sequence

from .builder import join, join_types, op
from .tensors import get_dynamic_sizes
from .types import Shape, Type
from .values import Value

# In `coordinates`: this dimension is addressed by the next tensor of indices.
INDEXED = -1


def format_addressing(
    indices: Sequence[Value], coordinates: Iterable[int], index_dims: Iterable[int]
) -> str:
    return f"[{join(indices)}] coordinates [{join(coordinates)}] index_dims [{join(index_dims)}]"


def gather(
    x: Value,
    indices: Sequence[Value],
    coordinates: Iterable[int],
    index_dims: Iterable[int],
    shape: Shape,
) -> Value:
    """`tad.gather`, whose result has `shape`."""
    text = f"tad.gather {x}{format_addressing(indices, coordinates, index_dims)}"
    if sizes := get_dynamic_sizes(shape):
        text += f" sizes({join(sizes)})"
    type = Type(x.element, tuple(shape))
    return op(f"{text} : ({join_types([x, *indices, *sizes])}) -> {type}", type)


def scatter(
    kind: str,
    values: Value,
    x: Value,
    indices: Sequence[Value],
    coordinates: Iterable[int],
    index_dims: Iterable[int],
) -> Value:
    """`tad.scatter_add` into `x`, or that of another `kind`: "max", "min" or "mul"."""
    text = f"tad.scatter_{kind} {values} into {x}"
    text += format_addressing(indices, coordinates, index_dims)
    return op(f"{text} : ({join_types([values, x, *indices])}) -> {x.type}", x.type)


def take(x: Value, dim: int, indices: Value) -> Value:
    """The dimensions of `indices` take the place of `dim`."""
    end = dim + indices.rank
    shape = (*x.shape[:dim], *indices.shape, *x.shape[dim + 1 :])
    coordinates = [*range(dim), INDEXED, *range(end, len(shape))]
    return gather(x, [indices], coordinates, range(dim, end), shape)
