"""PyTorch ops that pass through torch-mlir untouched, and come out as ops that TensorAD knows."""

import re
from typing import Any

import torch
from torch_mlir import ir

from tensorad.export.program import ExportError
from tensorad.export.rewriting import find_ops, replace

# A scatter takes vectors, and gives `dest` with each of `values` at its position.
SCATTER = "(Tensor dest, Tensor positions, Tensor values) -> Tensor"
UNARY, BINARY = "(Tensor x) -> Tensor", "(Tensor x, Tensor y) -> Tensor"
# The schema, MLIR's op, and the kernel by which a trace folds constants.
ELEMENTWISE = {
    "detach": (UNARY, "tad.detach", torch.clone),
    "erfc": (UNARY, "math.erfc", torch.erfc),
    "fmod": (BINARY, "arith.remf", torch.fmod),
    "maximum": (BINARY, "arith.maximumf", torch.maximum),
    "minimum": (BINARY, "arith.minimumf", torch.minimum),
    "overwrite": (BINARY, "tad.overwrite", lambda _, new: new.clone()),
}

OVERWRITE = """
func.func private @{name}(%old: {type}, %new: {type}) -> {type} {{
  return %new : {type}
}}
func.func private @{name}_jvp(%old: {type}, %new: {type}, %result: {type},
                              %d_old: {type}, %d_new: {type}) -> {type} {{
  return %d_old : {type}
}}
"""

# Each mode needs the transpose of one of these rules, which are not linear. That is an error that
# shows the call, so their names are the reason.
REFUSE = """
func.func private @{name}(%x: tensor<f32>) -> tensor<f32> {{
  %zero = arith.constant dense<0.0> : tensor<f32>
  return %zero : tensor<f32>
}}
func.func private @"{reason}"(%x: tensor<f32>, %y: tensor<f32>, %d: tensor<f32>) -> tensor<f32> {{
  %square = arith.mulf %d, %d : tensor<f32>
  return %square : tensor<f32>
}}
func.func private @"{reason}."(%d: tensor<f32>) -> tensor<f32> {{
  %square = arith.mulf %d, %d : tensor<f32>
  return %square : tensor<f32>
}}
"""


def like_first(first: Any, *_: Any) -> Any:
    return torch.empty_like(first)


def like_alias(*operands: Any) -> Any:
    """Strides decide whether a later `reshape` or `contiguous` is a view."""
    return operands[-1].new_empty_strided(operands[-1].shape, operands[-1].stride())


for name in ("scatter", "scatter_add"):
    torch.library.define(f"tensorad::{name}", SCATTER)
    torch.library.register_fake(f"tensorad::{name}", like_first)
# It takes a scalar to 0, and a derivative through it is an error.
torch.library.define("tensorad::refuse", "(Tensor x, str reason) -> Tensor")
torch.library.register_fake("tensorad::refuse", like_first)
for name, (schema, _, kernel) in ELEMENTWISE.items():
    torch.library.define(f"tensorad::{name}", schema)
    torch.library.impl(f"tensorad::{name}", "cpu", kernel)
    fake = like_alias if name in ("detach", "overwrite") else like_first
    torch.library.register_fake(f"tensorad::{name}", fake)


def apply(name: str, *operands: Any) -> Any:
    """An elementwise op on floats, with PyTorch's broadcasting and promotion."""
    dtype = torch.result_type(operands[0], operands[-1])
    if not dtype.is_floating_point:
        return NotImplemented
    tensors = (
        x.to(dtype) if torch.is_tensor(x) else torch.full((), x, dtype=dtype) for x in operands
    )
    return getattr(torch.ops.tensorad, name)(*torch.broadcast_tensors(*tensors))


def detach(x: Any) -> Any:
    return torch.ops.tensorad.detach(x) if x.is_floating_point() else x


def refuse_inner_gradient(_: Any) -> None:
    raise ExportError("autograd inside forward passes a write that it does not record")


def overwrite(old: Any, new: Any) -> Any:
    """The values of `new` with the derivative of `old`."""
    result = torch.ops.tensorad.overwrite(old, detach(new))
    if old.requires_grad and result.grad_fn:
        result.grad_fn.register_prehook(refuse_inner_gradient)
    return result


def refuse(operands: list[Any], reason: str) -> Any:
    """A zero, whose derivative by any of `operands` is an error."""
    # It quotes a name of the user's, and becomes a symbol.
    reason = re.sub(r"[^\w']+", " ", reason, flags=re.ASCII)
    return torch.ops.tensorad.refuse(torch.stack([x.sum().float() for x in operands]).sum(), reason)


def create(name: str, result: Any, *operands: Any, **attributes: Any) -> Any:
    return ir.Operation.create(name, [result], operands, attributes).result


def get_builtin_type(value: Any) -> Any:
    sizes, _, element = str(value.type).removeprefix("!torch.vtensor<[").partition("],")
    dims = "".join(f"{size}x" for size in sizes.split(",") if size)
    return ir.Type.parse(f"tensor<{dims}{element.lstrip('su')}")


def to_builtin(value: Any) -> Any:
    return create("torch_c.to_builtin_tensor", get_builtin_type(value), value)


def create_op(name: str, result: Any, *operands: Any) -> Any:
    if name == "refuse":
        x, reason = to_builtin(operands[0]), operands[1].owner.attributes["value"]
        return create("tad.refuse", x.type, x, reason=reason)
    operands = tuple(map(to_builtin, operands))
    if name in ELEMENTWISE:
        return create(ELEMENTWISE[name][1], operands[0].type, *operands)
    if not name.startswith("scatter"):
        return create(f"tad.{name}", result, *operands)  # See `define_loops`.
    dest, positions, values = operands
    array = ir.DenseI64ArrayAttr.get
    if name == "scatter":
        unique, dims = ir.UnitAttr.get(), array([0])
        operands = values, dest, positions
        return create("tensor.scatter", dest.type, *operands, scatter_dims=dims, unique=unique)
    index = ir.RankedTensorType.get(positions.type.shape, ir.IndexType.get())
    operands = values, dest, create("arith.index_cast", index, positions)
    return create(
        "tad.scatter_add", dest.type, *operands, coordinates=array([-1]), index_dims=array([0])
    )


def lower(module: Any) -> None:
    module.context.allow_unregistered_dialects = True
    for op in find_ops(module, "torch.operator"):
        prefix, _, name = op.attributes["name"].value.rpartition(".")
        if prefix == "torch.tensorad":
            with ir.InsertionPoint(op), op.location:
                result = create_op(name, get_builtin_type(op.result), *op.operands)
                result = create("torch_c.from_builtin_tensor", op.result.type, result)
            replace(op, [result])


def add_functions(module: Any, text: str) -> None:
    # Its functions live only as long as it does.
    parsed = ir.Module.parse(text)
    for function in list(parsed.body.operations):
        module.body.append(function)


def define_refusals(module: Any) -> None:
    names: dict[str, str] = {}
    for op in find_ops(module, "tad.refuse"):
        if (reason := op.attributes["reason"].value) not in names:
            names[reason] = f"zero{len(names)}"
            add_functions(module, REFUSE.format(name=names[reason], reason=reason))
        callee, jvp, backward = map(ir.FlatSymbolRefAttr.get, (names[reason], reason, f"{reason}."))
        x = op.operands[0]
        with ir.InsertionPoint(op), op.location:
            for rules in ({"jvp": jvp}, {"forward": callee, "backward": backward}):
                x = create("tad.custom_call", x.type, x, callee=callee, **rules)
        replace(op, [x])


def define_rules(module: Any) -> None:
    """Makes each `overwrite` a call with a rule, once torch-mlir's passes cannot drop the rule."""
    names: dict[str, str] = {}
    for op in find_ops(module, "tad.overwrite"):
        if (type := str(op.result.type)) not in names:
            names[type] = f"overwrite{len(names)}"
            add_functions(module, OVERWRITE.format(name=names[type], type=type))
        callee, jvp = (ir.FlatSymbolRefAttr.get(names[type] + suffix) for suffix in ("", "_jvp"))
        with ir.InsertionPoint(op), op.location:
            call = create("tad.custom_call", op.result.type, *op.operands, callee=callee, jvp=jvp)
        replace(op, [call])
