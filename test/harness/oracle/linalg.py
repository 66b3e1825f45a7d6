"""The ops of `linalg`. In the generic form, a named op shows its body and its indexing maps."""

import math
from collections import defaultdict

import numpy as np

from .buffers import MemRef
from .floats import EXTREMA, exp, rounded
from .interpreter import Undefined, each, handles, tensor
from .ir import affine_function
from .tape import divide
from .tensors import contains


def indexing_maps(op, operands):
    """As the texts of each map's inputs and results."""
    if maps := op.affine("indexing_maps") or op.affine("memoized_indexing_maps"):
        return maps
    loops = list(range(max(map(np.ndim, operands))))
    fewer = [i for i in loops if i not in op.integers("dimensions")]
    # The other ops that show no maps are elementwise, or fill with a scalar.
    accesses = {
        "linalg.broadcast": [fewer, loops],
        "linalg.reduce": [loops] * len(op.results) + [fewer] * len(op.results),
        "linalg.transpose": [loops, op.integers("permutation")],
    }.get(op.name, [loops[: x.ndim] for x in operands])
    inputs, *results = (", ".join(f"d{i}" for i in dims) for dims in (loops, *accesses))
    return [(inputs, result) for result in results]


def trip_counts(maps, operands):
    counts = {}
    for (_, results), operand in zip(maps, operands, strict=True):
        for result, size in zip(results.split(", "), operand.shape, strict=False):
            if (
                result[1:].isdigit()
                and result[0] == "d"
                and counts.setdefault(result, size) != size
            ):
                raise Undefined("shapes disagree")
    return [counts[f"d{i}"] for i in range(len(counts))]


def extremum_of_terms(body):
    """If the body only takes the extremum of its one output and a term: that op, and the term."""
    running, terminator = body.arguments[-1], body.ops[-1]
    uses = [op for op in walk(body) if running in op.operands]
    if len(uses) != 1 or uses[0].name not in EXTREMA or uses[0].results != terminator.operands:
        return None, None
    return EXTREMA[uses[0].name], uses[0].operands[uses[0].operands[0] == running]


def walk(block):
    for op in block.ops:
        yield op
        for region in op.regions:
            yield from walk(region)


@handles("linalg")
def structured(frame, op, *operands):
    # A tensor is copied, and a memref is updated in place.
    operands = [x if isinstance(x, MemRef) else np.array(x, object) for x in operands]
    (body,) = op.regions
    maps = indexing_maps(op, operands)
    accesses, counts = [affine_function(*texts) for texts in maps], trip_counts(maps, operands)
    frame.run.spend(math.prod(counts))
    first_output = len(operands) - len(body.ops[-1].operands)
    # All the terms that tie share the derivative, so these are combined at once, at the end.
    (extremum, term), terms = extremum_of_terms(body), defaultdict(list)
    for frame.position in np.ndindex(*counts):
        places = [
            (x, access(*frame.position)) for x, access in zip(operands, accesses, strict=True)
        ]
        if not all(contains(*place) for place in places):
            raise Undefined("shapes disagree")
        results = frame.execute(body, [x[position] for x, position in places])
        if extremum:
            terms[places[-1][1]].append(frame.values[term])
            continue
        for (x, position), result in zip(places[first_output:], results, strict=True):
            x[position] = result
    for position, found in terms.items():
        operands[-1][position] = extremum(operands[-1][position], *found)
    return operands[first_output:] if op.results else []


@handles("linalg.index")
def index(frame, op):
    return frame.position[op.integer("dim")]


@handles("linalg.softmax")
def softmax(frame, op, x, out):
    axis = op.integer("dimension")
    largest = x.astype(float).max(axis, keepdims=True, initial=-math.inf)
    powers = each(exp, x - largest.astype(object))
    sums = np.broadcast_to(powers.sum(axis, keepdims=True), x.shape)
    return rounded(op.type, each(divide, powers, sums))


def unpacked_positions(op, packed):
    """For each element of a packed tensor, where it lies in the plain one."""
    tiled = op.integers("inner_dims_pos")
    rank = packed.ndim - len(tiled)
    order = op.integers("outer_dims_perm") or list(range(rank))
    for position in np.ndindex(*packed.shape):
        plain = [position[order.index(dim)] for dim in range(rank)]
        for dim, tile, i in zip(tiled, packed.shape[rank:], position[rank:], strict=True):
            plain[dim] = plain[dim] * tile + i
        yield tuple(plain)


@handles("linalg.pack")
def pack(frame, op, x, out, padding=math.nan, *tiles):
    positions = unpacked_positions(op, out)
    return tensor((x[p] if contains(x, p) else padding for p in positions), out.shape)


@handles("linalg.unpack")
def unpack(frame, op, packed, out, *tiles):
    out = out.copy()
    for position, element in zip(unpacked_positions(op, packed), packed.flat, strict=True):
        if contains(out, position):
            out[position] = element
    return out
