"""Ops that make a tensor from numbers."""

from typing import Any

import torch

from tensorad import _ir as ir

from .graph import Call
from .registry import lowers

aten = torch.ops.aten


# An empty tensor is zeros too, so that a program that reads one shows no old memory.
@lowers(aten.zeros, aten.zeros_like, aten.new_zeros, aten.zero, aten._efficientzerotensor)
@lowers(aten.empty, aten.empty_like, aten.empty_permuted, aten.empty_strided)
@lowers(aten.new_empty, aten.new_empty_strided, aten._new_zeros_with_same_feature_meta)
def zeros(call: Call, *_: Any, **__: Any) -> ir.Value:
    return ir.full(call.shape, 0, call.element)


@lowers(aten.ones, aten.ones_like, aten.new_ones)
def ones(call: Call, *_: Any, **__: Any) -> ir.Value:
    return ir.full(call.shape, 1, call.element)


@lowers(aten.full.default, aten.full_like, aten.new_full, aten.scalar_tensor, aten.fill)
def full(call: Call, *arguments: Any) -> ir.Value:
    return ir.broadcast(ir.cast(arguments[-1], call.element), call.shape)


@lowers(aten.arange)
def arange(call: Call, *bounds: Any) -> ir.Value:
    start, end, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    element = ir.i64 if call.element.is_integer else ir.f64
    if call.has_shape:
        shape = call.shape
    else:
        count = (ir.cast(end, ir.f64) - ir.cast(start, ir.f64)) / ir.cast(step, ir.f64)
        shape = (ir.cast(ir.math("ceil", count), ir.index),)
    start, step = ir.cast(start, element), ir.cast(step, element)
    return ir.generate(shape, lambda i: ir.cast(start + step * ir.cast(i, element), call.element))
