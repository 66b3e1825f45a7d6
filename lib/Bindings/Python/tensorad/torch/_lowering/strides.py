"""`as_strided`, which sees the memory behind a tensor.

A value has no layout. That of the traced tensor says where each of its elements would lie.
"""

import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

from tensorad import _ir as ir

from .graph import Call, get_fake
from .indexing import put_at
from .registry import lowers

aten = torch.ops.aten


def find_base(node: Any) -> Any:
    """The node of which this one is a view. It holds the elements that a view skips."""
    while True:
        view = node.args[0] if node.target is operator.getitem else node
        if not getattr(view.target, "is_view", False):
            return node
        fake, source = get_fake(node), get_fake(view.args[0])
        if (fake.dtype, fake.is_conj(), fake.is_neg()) != (
            source.dtype,
            source.is_conj(),
            source.is_neg(),
        ):
            return node
        node = view.args[0]


def get_addresses(shape: ir.Shape, strides: ir.Shape, offset: ir.Size) -> ir.Value:
    def compute(*position: ir.Value) -> ir.Value:
        terms = (i * stride for i, stride in zip(position, strides, strict=True))
        return sum(terms, ir.cast(offset, ir.index))

    return ir.generate(shape, compute)


def find_dense_order(fake: Any) -> list[int] | None:
    """The dimensions from the outermost in memory, if the elements leave no gap."""
    order: list[int] = []
    stride, rest = 1, list(range(fake.dim()))
    while rest:
        fits = [
            dim
            for dim in rest
            if statically_known_true(fake.size(dim) == 1)
            or statically_known_true(fake.stride(dim) == stride)
        ]
        if not fits:
            return None
        dim = min(fits, key=lambda dim: not statically_known_true(fake.size(dim) == 1))
        rest.remove(dim)
        order.insert(0, dim)
        stride = stride * fake.size(dim)
    return order


class Memory:
    """The elements of a tensor as they would lie, from its first to its last."""

    def __init__(self, call: Call, x: ir.Value, fake: Any) -> None:
        self.start = call.symbols.get_size(fake.storage_offset())
        if (order := find_dense_order(fake)) is not None or 0 in x.shape:
            self.elements = ir.flatten(ir.transpose(x, order or range(x.rank)))
            self.is_known = None
            return
        strides = list(map(call.symbols.get_size, fake.stride()))
        extent = sum(((n - 1) * stride for n, stride in zip(x.shape, strides, strict=True)), 1)
        addresses = get_addresses(x.shape, strides, 0)
        self.elements = put_at(ir.full([extent], 0, x.element), 0, [addresses], x)
        marks = ir.full(x.shape, True, ir.i1)
        self.is_known = put_at(ir.full([extent], False, ir.i1), 0, [addresses], marks)

    def locate(self, shape: ir.Shape, strides: ir.Shape, offset: ir.Size) -> ir.Value:
        if 0 not in shape:
            steps = zip(shape, strides, strict=True)
            last = sum(((size - 1) * stride for size, stride in steps), offset - self.start)
            for fits in offset >= self.start, last < self.elements.shape[0]:
                if fits is False:
                    raise NotImplementedError("it reaches memory outside of the traced tensor")
            ir.check(offset >= self.start, "as_strided starts before the elements of its tensor")
        return get_addresses(shape, strides, offset - self.start)

    def read(self, shape: ir.Shape, strides: ir.Shape, offset: ir.Size) -> ir.Value:
        addresses = self.locate(shape, strides, offset)
        if self.is_known is not None:
            message = "as_strided reads between the elements of its tensor"
            ir.check(ir.take(self.is_known, 0, addresses), message)
        return ir.take(self.elements, 0, addresses)


def get_base_memory(call: Call) -> Memory:
    base = find_base(call.node.args[0])
    return Memory(call, call.importer.values[base], get_fake(base))


def get_offset(call: Call, offset: ir.Size | None) -> ir.Size:
    own = call.get_fake_argument(0).storage_offset()
    return call.symbols.get_size(own) if offset is None else offset


@lowers(aten.as_strided.default, aten.as_strided_copy.default)
def as_strided(
    call: Call, x: ir.Value, _: Any, strides: Sequence[ir.Size], offset: ir.Size | None
) -> ir.Value:
    fake = call.get_fake_argument(0)
    # Decompositions use it to give a tensor other strides, which needs no gather.
    if offset is None and (order := find_dense_order(call.fake)) is not None:
        own_order = find_dense_order(fake)
        if own_order is not None and statically_known_true(fake.numel() == call.fake.numel()):
            laid_out = ir.reshape(ir.transpose(x, own_order), [call.shape[dim] for dim in order])
            return ir.transpose(laid_out, [order.index(dim) for dim in range(len(order))])
    return get_base_memory(call).read(call.shape, strides, get_offset(call, offset))


@lowers(aten.as_strided_scatter.default)
def as_strided_scatter(
    call: Call,
    x: ir.Value,
    values: ir.Value,
    _: Any,
    strides: Sequence[ir.Size],
    offset: ir.Size | None,
) -> ir.Value:
    memory, fake = get_base_memory(call), call.get_fake_argument(0)
    addresses = memory.locate(values.shape, strides, get_offset(call, offset))
    memory.elements = put_at(memory.elements, 0, [addresses], ir.cast(values, x.element))
    own_strides = list(map(call.symbols.get_size, fake.stride()))
    return memory.read(x.shape, own_strides, get_offset(call, None))
