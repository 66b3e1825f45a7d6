"""The ops that read or write at positions that a tensor holds."""

import numpy as np

from .interpreter import handles, tensor
from .tensors import contains, result_shape


def indexed_part(x, dims, coordinates):
    """The slice that a row of the indices of tensor.gather or tensor.scatter names, or None."""
    where = [slice(None)] * x.ndim
    for dim, i in zip(dims, coordinates, strict=True):
        if not 0 <= i < x.shape[dim]:
            return None
        where[dim] = slice(i, i + 1)
    return tuple(where)


def indexed_parts(x, dims, indices):
    return [indexed_part(x, dims, row) for row in indices.reshape(-1, len(dims))]


@handles("tensor.gather")
def gather_slices(frame, op, x, indices):
    dims = op.integers("gather_dims")
    keeps_rank = len(op.type.shape) == indices.ndim - 1 + x.ndim
    sizes = [1 if i in dims else n for i, n in enumerate(x.shape) if keeps_rank or i not in dims]
    shape, parts = [*indices.shape[:-1], *sizes], indexed_parts(x, dims, indices)
    if None in parts:
        return frame.run.out_of_range(op.type, shape)
    return tensor((element for where in parts for element in x[where].flat), shape)


@handles("tensor.scatter")
def scatter_slices(frame, op, values, x, indices):
    parts = indexed_parts(x, op.integers("scatter_dims"), indices)
    if None in parts:
        return frame.run.out_of_range(op.type, x.shape)
    x = x.copy()
    for where, part in zip(parts, values.reshape(len(parts), -1), strict=True):
        x[where] = part.reshape(x[where].shape)
    return x


def pairs(op, shape, indices):
    """Each position in the values of tad.gather or tad.scatter_add, with that in the table."""
    coordinates, index_dims = op.integers("coordinates"), op.integers("index_dims")
    for position in np.ndindex(*shape):
        ids = (index[tuple(position[dim] for dim in index_dims)] for index in indices)
        there = tuple(next(ids) if dim < 0 else position[dim] for dim in coordinates)
        if min(there) >= 0:
            yield position, there


@handles("tad.gather")
def gather(frame, op, *operands):
    (table,), indices, sizes = op.segments(operands)
    result = np.full(result_shape(op, sizes), 0.0 if op.type.is_float else 0, object)
    for here, there in pairs(op, result.shape, indices):
        result[here] = table[there] if contains(table, there) else frame.run.out_of_range(op.type)
    return result


@handles("tad.scatter_add")
def scatter_add(frame, op, values, table, *indices):
    table = table.copy()
    for here, there in pairs(op, values.shape, indices):
        if not contains(table, there):
            return frame.run.out_of_range(op.type, table.shape)
        table[there] += values[here]
    return table


@handles("tad.embedding")
def embedding(frame, op, table, ids):
    shape = ids.shape + table.shape[1:]
    if not all(0 <= i < len(table) for i in ids.flat):
        return frame.run.out_of_range(op.type, shape)
    return table[ids.ravel().astype(int)].reshape(shape)


@handles("tad.sparse_rows")
def sparse_rows(frame, op, values, ids, *sizes):
    table = np.full(result_shape(op, sizes), 0.0, object)
    frame.stored_rows[op.results[0]] = sorted({i for i in ids.flat if 0 <= i < len(table)})
    if any(i >= len(table) for i in ids.flat):
        return frame.run.out_of_range(op.type, table.shape)
    for position in np.ndindex(*ids.shape):
        if ids[position] >= 0:
            table[ids[position]] += values[position]
    return table


@handles("tad.unpack_rows")
def unpack_rows(frame, op, table):
    rows = frame.stored_rows.get(op.operands[0], list(range(len(table))))
    return [tensor(rows, len(rows)), table[rows]]
