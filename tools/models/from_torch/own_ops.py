"""PyTorch ops that pass through torch-mlir untouched, and come out as ops that TensorAD knows."""

from typing import Any

import torch
from rewriting import find_ops, replace
from torch_mlir import ir

# A scatter takes vectors, and gives `dest` with each of `values` at its position.
SCATTER = "(Tensor dest, Tensor positions, Tensor values) -> Tensor"
SCHEMAS = {"detach": "(Tensor x) -> Tensor", "scatter": SCATTER, "scatter_add": SCATTER}

for name, schema in SCHEMAS.items():
    torch.library.define(f"tensorad::{name}", schema)
    torch.library.register_fake(f"tensorad::{name}", lambda first, *_: torch.empty_like(first))


def create(name: str, result: Any, *operands: Any, **attributes: Any) -> Any:
    return ir.Operation.create(name, [result], operands, attributes).result


def to_builtin(value: Any) -> Any:
    sizes, _, element = str(value.type).removeprefix("!torch.vtensor<[").partition("],")
    dims = "".join(f"{size}x" for size in sizes.split(",") if size)
    builtin = ir.Type.parse(f"tensor<{dims}{element.lstrip('su')}")
    return create("torch_c.to_builtin_tensor", builtin, value)


def create_op(name: str, dest: Any, positions: Any = None, values: Any = None) -> Any:
    if name == "detach":
        return create("tad.detach", dest.type, dest)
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
