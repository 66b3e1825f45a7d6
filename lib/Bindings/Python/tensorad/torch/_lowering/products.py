"""Products of matrices and vectors."""

from typing import Any

import torch

from tensorad import _ir as ir

from .elementwise import compute, scale
from .graph import Call
from .registry import lowers

aten = torch.ops.aten


def widen(x: ir.Value) -> ir.Value:
    """A sum of many terms would be lost in 16 bits."""
    return ir.cast(x, x.element.widened)


@lowers(aten.mm.default, aten.bmm.default, aten.mv.default, aten.dot.default)
def multiply(_: Call, a: ir.Value, b: ir.Value) -> ir.Value:
    a, b = widen(a), widen(b)
    if b.rank > 1:
        return ir.matmul(a, b)
    *rows, k = loops = range(a.rank)
    return ir.contract(a.rank, (a, loops), (b, [k]), (ir.full(a.shape[:-1], 0, a.element), rows))


@lowers(aten.addmm.default, aten.baddbmm.default, aten.addmv.default)
def multiply_add(
    call: Call, x: ir.Value, a: ir.Value, b: ir.Value, *, beta: Any, alpha: Any
) -> ir.Value:
    product = multiply(call, a, b)
    # Not even a NaN of `x` counts then.
    if beta == 0:
        return scale(product, alpha)
    return compute(lambda p, c: scale(p, alpha) + scale(c, beta), product.element, product, x)


@lowers(aten.addbmm.default)
def add_products(
    call: Call, x: ir.Value, a: ir.Value, b: ir.Value, *, beta: Any, alpha: Any
) -> ir.Value:
    batch, i, j, k = range(4)
    zeros = ir.full(call.shape, 0, call.element.widened)
    total = ir.contract(4, (widen(a), [batch, i, k]), (widen(b), [batch, k, j]), (zeros, [i, j]))
    return scale(total, alpha) if beta == 0 else scale(total, alpha) + scale(widen(x), beta)


# PyTorch has no fake kernel of `_grouped_mm` for most types, so it is decomposed to this.
torch.library.define("tensorad::grouped_mm", "(Tensor x, Tensor weights, Tensor ends) -> Tensor")
torch.library.register_fake(
    "tensorad::grouped_mm", lambda x, weights, _: x.new_empty(x.shape[0], weights.shape[2])
)


@lowers(torch.ops.tensorad.grouped_mm.default)
def grouped_mm(call: Call, x: ir.Value, weights: ir.Value, ends: ir.Value) -> ir.Value:
    """Each run of rows of `x` times a matrix of its own. Rows after the last run are zero."""

    def multiply(group: ir.Value, start: ir.Value, result: ir.Value) -> list[ir.Value]:
        end = ir.cast(ir.extract(ends, [group]), ir.index)
        ir.check((start <= end) & (end <= x.shape[0]), "the offsets of grouped_mm are out of order")
        rows = ir.cast(ir.narrow(x, 0, start, end - start), call.element.widened)
        matrix = ir.reshape(ir.narrow(weights, 0, group, 1), weights.shape[1:])
        product = ir.cast(ir.matmul(rows, ir.cast(matrix, rows.element)), call.element)
        return [end, ir.insert_slice(product, result, [start, 0])]

    initial = ir.constant(0, ir.index), ir.full(call.shape, 0, call.element)
    return ir.for_loop(weights.shape[0], initial, multiply)[1]
