"""The ops `torch.ops.tensorad.*`, which say in a graph what only autograd would see."""

from typing import Any

import torch

from tensorad import _ir as ir

from .graph import Call
from .registry import lowers


def like_alias(*operands: Any) -> Any:
    """Strides decide whether a later `reshape` or `contiguous` is a view."""
    return operands[-1].new_empty_strided(operands[-1].shape, operands[-1].stride())


# By their kernels, a trace folds constants.
torch.library.define("tensorad::detach", "(Tensor x) -> Tensor")
torch.library.impl("tensorad::detach", "cpu", torch.clone)
torch.library.register_fake("tensorad::detach", like_alias)
torch.library.define("tensorad::overwrite", "(Tensor old, Tensor new) -> Tensor")
torch.library.impl("tensorad::overwrite", "cpu", lambda _, new: new.clone())
torch.library.register_fake("tensorad::overwrite", like_alias)
torch.library.define("tensorad::refuse", "(Tensor x, str reason) -> Tensor")
torch.library.register_fake("tensorad::refuse", lambda x, _: torch.empty_like(x))


@lowers(torch.ops.tensorad.detach.default)
def detach(_: Call, x: ir.Value) -> ir.Value:
    return ir.detach(x)


def overwrite(old: ir.Value, new: ir.Value) -> ir.Value:
    """The values of `new` with the derivative of `old`."""
    if new.element.is_integer:
        return new
    cache, type = ir.get_module().cache, new.type
    callee, rule = ("overwrite", str(type)), ("overwrite_jvp", str(type))
    if callee not in cache:
        cache[callee] = ir.function("overwrite", [type] * 2, lambda old, new: [new])
        cache[rule] = ir.function(
            "overwrite_jvp", [type] * 5, lambda old, new, result, d_old, d_new: [d_old]
        )
    old = ir.broadcast(ir.cast(old, new.element), new.shape)
    return ir.with_shape(ir.call(cache[callee], old, new, jvp=cache[rule])[0], new.shape)


lowers(torch.ops.tensorad.overwrite.default)(lambda _, old, new: overwrite(old, new))


@lowers(torch.ops.tensorad.refuse.default)
def refuse(_: Call, x: ir.Value, reason: str) -> ir.Value:
    """Takes a tensor of rank 0 to zero, and a derivative through it is an error."""
    cache, key = ir.get_module().cache, ("zero", str(x.type))
    if key not in cache:
        cache[key] = ir.function("zero", [x.type], lambda x: [ir.full((), 0, x.element)])
    text = f"tad.custom_call {cache[key]}({x}) {{no_rule = {ir.quote(reason)}}}"
    return ir.op(f"{text} : ({x.type}) -> {x.type}", x.type)
