"""PyTorch ops that pass through torch-mlir untouched, and come out as ops that TensorAD knows."""

from typing import Any

import torch
from rewriting import find_ops, replace
from torch_mlir import ir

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


def like_first(first: Any, *_: Any) -> Any:
    return torch.empty_like(first)


def like_alias(*operands: Any) -> Any:
    """Strides decide whether a later `reshape` or `contiguous` is a view."""
    return operands[-1].new_empty_strided(operands[-1].shape, operands[-1].stride())


for name in ("scatter", "scatter_add"):
    torch.library.define(f"tensorad::{name}", SCATTER)
    torch.library.register_fake(f"tensorad::{name}", like_first)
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


def overwrite(old: Any, new: Any) -> Any:
    """The values of `new` with the derivative of `old`."""
    return torch.ops.tensorad.overwrite(old, detach(new))


def create(name: str, result: Any, *operands: Any, **attributes: Any) -> Any:
    return ir.Operation.create(name, [result], operands, attributes).result


def to_builtin(value: Any) -> Any:
    sizes, _, element = str(value.type).removeprefix("!torch.vtensor<[").partition("],")
    dims = "".join(f"{size}x" for size in sizes.split(",") if size)
    builtin = ir.Type.parse(f"tensor<{dims}{element.lstrip('su')}")
    return create("torch_c.to_builtin_tensor", builtin, value)


def create_op(name: str, *operands: Any) -> Any:
    if name in ELEMENTWISE:
        return create(ELEMENTWISE[name][1], operands[0].type, *operands)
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
                result = create_op(name, *map(to_builtin, op.operands))
                result = create("torch_c.from_builtin_tensor", op.result.type, result)
            replace(op, [result])


def define_rules(module: Any) -> None:
    """Makes each `overwrite` a call with a rule, once torch-mlir's passes cannot drop the rule."""
    names: dict[str, str] = {}
    for op in find_ops(module, "tad.overwrite"):
        if (type := str(op.result.type)) not in names:
            names[type] = f"overwrite{len(names)}"
            functions = ir.Module.parse(OVERWRITE.format(name=names[type], type=type))
            for function in list(functions.body.operations):
                module.body.append(function)
        callee, jvp = (ir.FlatSymbolRefAttr.get(names[type] + suffix) for suffix in ("", "_jvp"))
        with ir.InsertionPoint(op), op.location:
            call = create("tad.custom_call", op.result.type, *op.operands, callee=callee, jvp=jvp)
        replace(op, [call])
