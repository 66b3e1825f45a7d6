"""Edits IR through MLIR's Python bindings, whichever copy of them it is given.

This is for users' scripts. The package does not import it.
"""

from collections.abc import Iterator, Sequence
from typing import Any


def walk(op: Any) -> Iterator[Any]:
    for region in op.regions:
        for block in region.blocks:
            for nested in block.operations:
                yield from walk(nested.operation)
    yield op


def find_ops(module: Any, *names: str) -> list[Any]:
    """Nested ops come before those that hold them."""
    return [op for op in walk(module.operation) if op.name in names]


def replace(op: Any, values: Sequence[Any]) -> None:
    for result, value in zip(op.results, values, strict=True):
        result.replace_all_uses_with(value)
    op.erase()
