"""Finds ops. MLIR's own walk is many times as fast as one in Python."""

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
