"""Removes what means nothing on one device, and what upstream cannot lower for being trivial."""

from typing import Any

import numpy as np
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from .expansion import get_kind, rename
from .matching import replace, walk

IDENTITIES = {"sdy.sharding_constraint", "sdy.reshard", "sdy.mesh", "@Sharding"}
IDENTITIES |= {"stablehlo.optimization_barrier", "@annotate_device_placement", "@LayoutConstraint"}


def remove_sharding(op: Any) -> None:
    for name in ("sdy.sharding", "mhlo.sharding"):
        if name in op.attributes:
            del op.attributes[name]
    if op.name == "func.func":
        for name in ("arg_attrs", "res_attrs"):
            if name in op.attributes and "#sdy." in str(op.attributes[name]):
                del op.attributes[name]


def restore_chlo(op: Any, name: str, attributes: str) -> None:
    """A portable artifact has no `chlo`, so JAX wraps those of its ops that it keeps whole."""
    rename(op, name, **({"k": op.attributes[attributes]["k"]} if name == "chlo.top_k" else {}))


def is_empty(value: Any) -> bool:
    return 0 in value.type.shape


def widen_flags(constant: Any) -> None:
    """Versions of MLIR disagree on how a long constant of `i1` is printed."""
    if str(constant.result.type.element_type) != "i1" or constant.attributes["value"].is_splat:
        return
    with ir.InsertionPoint(constant), constant.location:
        flags = np.array(constant.attributes["value"]).astype(np.int8)
        widened = stablehlo.constant(ir.DenseElementsAttr.get(flags))
        replace(constant, [stablehlo.convert(constant.result.type, widened)])


def simplify(op: Any) -> None:
    kind = get_kind(op)
    if kind in IDENTITIES:
        replace(op, list(op.operands))
    elif kind == "stablehlo.composite":
        name = op.attributes["name"].value
        if name.startswith("chlo.") and name != "chlo.ragged_dot":
            restore_chlo(op, name, "composite_attributes")
        else:
            rename(op, "func.call", callee=op.attributes["decomposition"])
    elif kind in ("@mhlo.topk", "@mhlo.erf", "@mhlo.tan"):
        restore_chlo(op, f"chlo.{kind[6:].replace('topk', 'top_k')}", "mhlo.attributes")
    elif kind == "stablehlo.constant":
        widen_flags(op)
    elif kind == "stablehlo.reduce" and len(op.attributes["dimensions"]) == 0:
        replace(op, list(op.operands)[: len(op.results)])
    elif kind == "stablehlo.reduce" and is_empty(op.operands[0]):
        pairs = zip(op.results, list(op.operands)[len(op.results) :], strict=True)
        with ir.InsertionPoint(op), op.location:
            replace(op, [stablehlo.broadcast_in_dim(y.type, start, []) for y, start in pairs])
    elif kind in ("stablehlo.slice", "stablehlo.pad") and is_empty(op.result):
        with ir.InsertionPoint(op), op.location:
            # The bindings cannot hold an attribute of complex elements.
            real = ir.RankedTensorType.get(op.result.type.shape, ir.F32Type.get())
            nothing = stablehlo.constant(ir.Attribute.parse(f"dense<> : {real}"))
            nothing = stablehlo.convert(op.result.type, nothing)
        replace(op, [nothing])
    elif kind == "stablehlo.pad" and is_empty(op.operands[0]):
        with ir.InsertionPoint(op), op.location:
            filled = stablehlo.broadcast_in_dim(op.result.type, op.operands[1], [])
        replace(op, [filled])


def clean_up(module: Any) -> None:
    for op in walk(module):
        remove_sharding(op)
        simplify(op)
