"""Finds and replaces ops. MLIR's own walk is many times as fast as one in Python."""

from collections.abc import Sequence
from typing import Any

from jaxlib.mlir import ir


def walk(root: Any) -> list[Any]:
    """Nested ops come before those that hold them."""
    ops = []

    def visit(op: Any) -> Any:
        ops.append(op)
        return ir.WalkResult.ADVANCE

    root.operation.walk(visit)
    return ops


def find_ops(root: Any, *names: str) -> list[Any]:
    return [op for op in walk(root) if op.name in names]


def match(value: Any, name: str) -> Any:
    """The op that defines `value`, if it has this name."""
    op = getattr(value.owner, "operation", None)
    return op if op and op.name == name else None


def match_splat(value: Any) -> Any:
    """The number that fills `value`, if it is a real constant."""
    while op := match(value, "stablehlo.broadcast_in_dim"):
        value = op.operands[0]
    op = match(value, "stablehlo.constant")
    if not op or isinstance(value.type.element_type, ir.ComplexType):
        return None
    elements = op.attributes["value"]
    is_splat = isinstance(elements, ir.DenseElementsAttr) and elements.is_splat
    return elements.get_splat_value().value if is_splat else None


def get_terminator(block: Any) -> Any:
    return block.operations[len(block.operations) - 1].operation


def get_case(op: Any, name: str) -> str:
    """Of an attribute such as `#stablehlo<fft_type RFFT>`. Empty if the op does not have it."""
    return str(op.attributes[name]).split()[-1].rstrip(">") if name in op.attributes else ""


def get_function(op: Any) -> Any:
    while op and op.name != "func.func":
        op = op.parent
    return op


def get_name(function: Any) -> str:
    return str(function.attributes["sym_name"].value)


def replace(op: Any, values: Sequence[Any]) -> None:
    for result, value in zip(op.results, values, strict=True):
        result.replace_all_uses_with(value)
    op.erase()
