"""Scatters. StableHLO has no lowering to linalg for most of its own."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxlib.mlir.dialects import stablehlo

from ..operations import create
from .expansion import Expansion, apply_region, lowers
from .order import from_signed, match_combiner, to_signed

OPS = {
    "add": "tad.scatter_add",
    "multiply": "tad.scatter_mul",
    "maximum": "tad.scatter_max",
    "minimum": "tad.scatter_min",
}
# An assignment to at least this share of its operand is a pass over all of that, and not a loop.
DENSE_SHARE = 1 / 8


class Dimensions(NamedTuple):
    """As in `#stablehlo.scatter`."""

    update_window_dims: tuple[int, ...]
    inserted_window_dims: tuple[int, ...]
    input_batching_dims: tuple[int, ...]
    scatter_indices_batching_dims: tuple[int, ...]
    scattered_dims_to_operand_dims: tuple[int, ...]


class Windows:
    """A grid of windows, each with the operand's rank, and the places where they go."""

    def __init__(self, shape: Any, indices: Any, updates: Any, dims: Dimensions) -> None:
        """The last dimension of `indices` is that of the coordinates."""
        self.shape, self.grid = shape, indices.shape[:-1]
        sizes = (updates.shape[dim] for dim in dims.update_window_dims)
        unit_dims = (*dims.inserted_window_dims, *dims.input_batching_dims)
        self.window = tuple(1 if dim in unit_dims else next(sizes) for dim in range(len(shape)))
        last = range(len(self.grid), updates.ndim)
        self.values = jnp.moveaxis(updates, dims.update_window_dims, last)
        self.values = self.values.reshape(self.grid + self.window)
        # By dimension of the operand: the corners' coordinates, or the axis of the grid that is.
        self.starts = {
            dim: indices[..., i].astype(int)
            for i, dim in enumerate(dims.scattered_dims_to_operand_dims)
        }
        self.batches = dict(
            zip(dims.input_batching_dims, dims.scatter_indices_batching_dims, strict=True)
        )
        self.fits = jnp.ones(self.grid, bool)
        for dim, start in self.starts.items():
            self.fits &= (start >= 0) & (start <= shape[dim] - self.window[dim])

    def get_start(self, dim: int) -> Any:
        if dim in self.batches:
            return lax.broadcasted_iota(int, self.grid, self.batches[dim])
        return self.starts.get(dim, jnp.zeros(self.grid, int))

    def scatter(self, name: str, operand: Any, values: Any) -> Any:
        """A dimension that each window spans needs no indices."""
        rank = len(self.grid)
        whole = [dim for dim, size in enumerate(self.shape) if self.window[dim] == size > 1]
        indexed = [dim for dim in range(operand.ndim) if dim not in whole] or [whole.pop(0)]
        partial = [dim for dim in indexed if self.window[dim] > 1]
        # The values have the dimensions of the grid, then the partial ones, then the whole ones.
        kept = [rank + dim for dim in partial + whole]
        units = [rank + dim for dim, size in enumerate(self.window) if size == 1]
        values = values.transpose(*range(rank), *kept, *units)
        values = values.reshape(values.shape[: rank + len(kept)])
        space = values.shape[: rank + len(partial)]

        def get_indices(dim: int) -> Any:
            fits, start = (
                lax.broadcast_in_dim(x, space, range(rank))
                for x in (self.fits, self.get_start(dim))
            )
            if dim in partial:
                start += lax.broadcasted_iota(int, space, rank + partial.index(dim))
            return jnp.where(fits, start, -1)

        coordinates = tuple(
            len(space) + whole.index(dim) if dim in whole else -1 for dim in range(operand.ndim)
        )
        return create(
            name,
            [values, operand],
            [operand],
            indices=[get_indices(dim) for dim in indexed],
            coordinates=coordinates,
            index_dims=tuple(range(len(space))),
        )[0]

    def assign(self, operand: Any) -> Any:
        """Of the values that go to one place, the last stays."""
        numbers = jnp.arange(self.values.size).reshape(self.values.shape)
        last = self.scatter("tad.scatter_max", jnp.full(self.shape, -1), numbers)
        return jnp.where(last < 0, operand, jnp.take(self.values.ravel(), last, mode="clip"))

    def combine_in_turn(self, combine: Callable[..., Any], operand: Any) -> Any:
        def write(result: Any, trip: Any) -> tuple[Any, None]:
            corner, fits, update = trip
            old = lax.dynamic_slice(result, corner, self.window, allow_negative_indices=False)
            new = lax.select(fits, combine(old, update), old)
            return lax.dynamic_update_slice(result, new, corner, allow_negative_indices=False), None

        corners = [self.get_start(dim).ravel() for dim in range(operand.ndim)]
        fits, values = self.fits.ravel(), self.values.reshape(-1, *self.window)
        if len(fits) == 1:
            return write(operand, ([x[0] for x in corners], fits[0], values[0]))[0]
        return lax.scan(write, operand, (corners, fits, values))[0]


def scatter(
    operand: Any, indices: Any, updates: Any, *, dims: Dimensions, axis: int, combiner: str | None
) -> Any:
    if not updates.size or not operand.size:
        return operand
    indices = indices[..., None] if axis == indices.ndim else jnp.moveaxis(indices, axis, -1)
    if combiner == "subtract":
        combiner, updates = "add", -updates
    windows = Windows(operand.shape, indices, updates, dims)
    is_many = math.prod(windows.grid) > 1 and operand.ndim > 0
    if combiner is None:
        return windows.combine_in_turn(lambda *xs: apply_region(*xs, dtype=xs[0].dtype), operand)
    if combiner == "second":
        if is_many and updates.size >= DENSE_SHARE * operand.size:
            return windows.assign(operand)
        return windows.combine_in_turn(lambda _, new: new, operand)
    if not is_many:
        return windows.combine_in_turn(getattr(jnp, combiner), operand)
    if combiner in ("maximum", "minimum"):
        result = windows.scatter(OPS[combiner], to_signed(operand), to_signed(windows.values))
        return from_signed(result, operand.dtype)
    is_unsigned = jnp.issubdtype(operand.dtype, jnp.unsignedinteger)
    dtype = np.dtype(f"i{operand.dtype.itemsize}") if is_unsigned else operand.dtype
    result = windows.scatter(OPS[combiner], operand.astype(dtype), windows.values.astype(dtype))
    return result.astype(operand.dtype)


@lowers("stablehlo.scatter")
def lower_scatter(op: Any) -> Expansion | None:
    if len(op.results) != 1 or op.result.type != op.operands[0].type:
        return None
    numbers = stablehlo.ScatterDimensionNumbers(op.attributes["scatter_dimension_numbers"])
    dims = Dimensions(*(tuple(getattr(numbers, name)) for name in Dimensions._fields))
    axis = numbers.index_vector_dim
    # `scatter` moves the dimension of the coordinates behind those of the batch.
    batches = tuple(dim - (dim > axis) for dim in dims.scatter_indices_batching_dims)
    dims = dims._replace(scatter_indices_batching_dims=batches)
    return Expansion(scatter, dims=dims, axis=axis, combiner=match_combiner(op))
