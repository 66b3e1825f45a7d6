"""The ops on memrefs. As in compiled code, a memref is a pointer, an offset, sizes and strides."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .control import REDUCTIONS, combine
from .interpreter import Undefined, handles
from .ir import affine_function
from .tensors import contains, result_shape

# The bytes of a float. Bytes are viewed as no other type, so a float takes the cell of its first.
FLOAT_BYTES = 8


def row_major(shape, unit=1):
    return tuple(unit * math.prod(shape[dim + 1 :]) for dim in range(len(shape)))


@dataclass(frozen=True)
class MemRef:
    cells: list
    shape: tuple
    strides: tuple
    offset: int = 0

    @property
    def ndim(self):
        return len(self.shape)

    def address(self, position):
        return self.offset + sum(i * n for i, n in zip(position, self.strides, strict=True))

    def cell(self, position):
        if not contains(self, position) or not 0 <= self.address(position) < len(self.cells):
            raise Undefined("an access of a buffer is out of range")
        return self.address(position)

    def __getitem__(self, position):
        return self.cells[self.cell(position)]

    def __setitem__(self, position, value):
        self.cells[self.cell(position)] = value


@handles("memref.alloc", "memref.alloca")
def alloc(frame, op, *sizes):
    shape = tuple(result_shape(op, sizes))
    return MemRef([math.nan] * math.prod(shape), shape, row_major(shape))


@handles("memref.dealloc")
def dealloc(frame, op, x):
    return []


@handles("memref.cast", "memref.assume_alignment")
def cast(frame, op, x):
    return x


@handles("memref.dim")
def dim(frame, op, x, axis):
    return x.shape[axis]


def position_of(op, operands):
    maps = op.affine("map")
    return affine_function(*maps[0])(*operands) if maps else operands


@handles("memref.load", "affine.load")
def load(frame, op, x, *operands):
    return x[position_of(op, operands)]


@handles("memref.store", "affine.store")
def store(frame, op, scalar, x, *operands):
    x[position_of(op, operands)] = scalar
    return []


@handles("memref.atomic_rmw")
def atomic(frame, op, scalar, x, *position):
    old = x[position]
    x[position] = combine(REDUCTIONS[op.integer("kind")], op.type, [old, scalar])
    return old


@handles("memref.generic_atomic_rmw")
def generic_atomic(frame, op, x, *position):
    old = x[position]
    (x[position],) = frame.execute(op.regions[0], [old])
    return old


@handles("memref.copy")
def copy(frame, op, source, target):
    for position in np.ndindex(*source.shape):
        target[position] = source[position]
    return []


def offsets_sizes_strides(op, operands):
    rest = iter(operands)
    return [op.mixed(f"static_{part}", rest) for part in ("offsets", "sizes", "strides")]


@handles("memref.subview")
def subview(frame, op, x, *operands):
    offsets, sizes, steps = offsets_sizes_strides(op, operands)
    wanted, kept = list(op.type.shape), []
    for axis, size in enumerate(op.integers("static_sizes")):
        if wanted and wanted[0] == (size if size >= 0 else None):
            kept.append(axis)
            del wanted[0]
    shape = tuple(sizes[axis] for axis in kept)
    strides = tuple(steps[axis] * x.strides[axis] for axis in kept)
    return MemRef(x.cells, shape, strides, x.address(offsets))


@handles("memref.transpose")
def transpose(frame, op, x):
    shape, strides = (op.apply("permutation", numbers) for numbers in (x.shape, x.strides))
    return replace(x, shape=shape, strides=strides)


@handles("memref.reinterpret_cast")
def reinterpret_cast(frame, op, x, *operands):
    (offset,), sizes, strides = offsets_sizes_strides(op, operands)
    return MemRef(x.cells, tuple(sizes), tuple(strides), offset)


@handles("memref.extract_strided_metadata")
def metadata(frame, op, x):
    return [MemRef(x.cells, (), ()), x.offset, *x.shape, *x.strides]


def groups_of(op):
    return eval(op.attribute("reassociation"))


@handles("memref.expand_shape")
def expand_shape(frame, op, x, *sizes):
    shape, strides = op.mixed("static_output_shape", iter(sizes)), []
    for group, stride in zip(groups_of(op), x.strides, strict=True):
        strides += row_major([shape[axis] for axis in group], stride)
    return replace(x, shape=tuple(shape), strides=tuple(strides))


@handles("memref.collapse_shape")
def collapse_shape(frame, op, x):
    groups = groups_of(op)
    shape = tuple(math.prod(x.shape[axis] for axis in group) for group in groups)
    last = [max((axis for axis in group if x.shape[axis] != 1), default=0) for group in groups]
    return replace(x, shape=shape, strides=tuple(x.strides[axis] for axis in last))


@handles("memref.reshape")
def reshape(frame, op, x, sizes):
    shape = tuple(sizes[(axis,)] for axis in range(sizes.shape[0]))
    return replace(x, shape=shape, strides=row_major(shape))


@handles("memref.view")
def view(frame, op, x, shift, *sizes):
    shape = tuple(result_shape(op, sizes))
    return MemRef(x.cells, shape, row_major(shape, FLOAT_BYTES), shift)
