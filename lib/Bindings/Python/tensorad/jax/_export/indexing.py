"""Sorts and scatters as loops. StableHLO has no lowering to linalg for its own."""

import math
from typing import Any

import jax.numpy as jnp
from jax import lax
from jax.core import eval_jaxpr
from jax.interpreters.mlir import lower_fun

from tensorad.export.sorting import get_partner_masks


def precedes(first: list[Any], second: list[Any]) -> Any:
    """Compares by one key after another, with NaN last. The last keys must differ."""
    verdict = first[-1] < second[-1]
    for a, b in zip(first[-2::-1], second[-2::-1], strict=True):
        is_less, is_greater = (a < b) | ((a == a) & (b != b)), (b < a) | ((b == b) & (a != a))
        verdict = is_less | (~is_greater & verdict)
    return verdict


def find_order(keys: list[Any], axis: int) -> Any:
    """The indices of a stable sort."""
    size = keys[0].shape[axis]
    positions = lax.broadcasted_iota(jnp.int32, keys[0].shape, axis)

    def exchange(own: list[Any], mask: Any) -> tuple[list[Any], None]:
        places = jnp.arange(size, dtype=jnp.int32)
        partners = jnp.where(places ^ mask < size, places ^ mask, places)
        other = [jnp.take(key, partners, axis, mode="clip") for key in own]
        swaps = precedes(other, own) == (positions < positions ^ mask)
        return [jnp.where(swaps, b, a) for a, b in zip(own, other, strict=True)], None

    masks = jnp.array(get_partner_masks(size), jnp.int32)
    return lax.scan(exchange, [*lax.stop_gradient(keys), positions], masks)[0][-1]


def sort(*operands: Any, dimension: int, num_keys: int, **_: Any) -> list[Any]:
    order = find_order(list(operands[:num_keys]), dimension)
    return [jnp.take_along_axis(x, order, dimension, mode="clip") for x in operands]


def top_k(x: Any, *, k: int, axis: int = -1, **_: Any) -> list[Any]:
    axis %= x.ndim
    descending = [x == x, -x] if jnp.issubdtype(x.dtype, jnp.floating) else [~x]
    order = lax.slice_in_dim(find_order(descending, axis), 0, k, axis=axis)
    return [jnp.take_along_axis(x, order, axis, mode="clip"), order]


def scatter(operand: Any, indices: Any, updates: Any, **params: Any) -> Any:
    """Combines one window of `updates` with `operand` on each trip."""
    if not updates.size or not operand.size:
        return operand
    dims = params["dimension_numbers"]
    grid = indices.shape[:-1]
    starts = [jnp.zeros(grid, indices.dtype)] * operand.ndim
    for column, dim in enumerate(dims.scatter_dims_to_operand_dims):
        starts[dim] = indices[..., column]
    for dim, axis in zip(
        dims.operand_batching_dims, dims.scatter_indices_batching_dims, strict=True
    ):
        starts[dim] = lax.broadcasted_iota(indices.dtype, grid, axis)

    sizes = (updates.shape[dim] for dim in dims.update_window_dims)
    unit_dims = (*dims.inserted_window_dims, *dims.operand_batching_dims)
    window = [1 if dim in unit_dims else next(sizes) for dim in range(operand.ndim)]
    windows = jnp.moveaxis(updates, dims.update_window_dims, range(len(grid), updates.ndim))
    fits = jnp.ones(grid, bool)
    if params["mode"] != lax.GatherScatterMode.CLIP:
        for start, size, whole in zip(starts, window, operand.shape, strict=True):
            fits &= (start >= 0) & (start <= whole - size)

    def combine(old: Any, new: Any) -> Any:
        function = params["update_jaxpr"]
        return eval_jaxpr(function, params["update_consts"], old, new)[0] if function else new

    def write(result: Any, trip: tuple[Any, Any, Any]) -> tuple[Any, None]:
        corner, is_inside, update = trip
        old = lax.dynamic_slice(result, corner, window, allow_negative_indices=False)
        new = jnp.where(is_inside, jnp.vectorize(combine)(old, update), old)
        return lax.dynamic_update_slice(result, new, corner, allow_negative_indices=False), None

    trips = [x.ravel() for x in starts], fits.ravel(), windows.reshape(math.prod(grid), *window)
    return lax.scan(write, operand, trips)[0]


def get_rules() -> dict[Any, Any]:
    scatters = [lax.scatter_p, lax.scatter_add_p, lax.scatter_sub_p, lax.scatter_mul_p]
    scatters += [lax.scatter_min_p, lax.scatter_max_p]
    rules = dict.fromkeys(scatters, lower_fun(scatter, multiple_results=False))
    return rules | {lax.sort_p: lower_fun(sort), lax.top_k_p: lower_fun(top_k)}
