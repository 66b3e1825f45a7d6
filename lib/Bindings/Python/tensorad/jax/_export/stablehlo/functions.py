"""Adds functions to a module, and finds those that it needs."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func

from ..operations import create_op
from .matching import get_function, get_name, walk

CALLEE_ROLES = ("callee", "jvp", "forward", "backward")


def refuse(user: Any, x: Any, reason: str) -> Any:
    """`x`, with an error for any derivative that passes. `user` is an op of the module."""
    at = get_function(user)
    name = re.sub(r"\W+", "_", f"identity_{x.type}").rstrip("_")
    if name not in ir.SymbolTable(at.parent):
        signature = [x.type], [x.type]
        identity = func.FuncOp(name, signature, visibility="private", ip=ir.InsertionPoint(at))
        with ir.InsertionPoint(identity.add_entry_block()):
            func.ReturnOp(list(identity.arguments))
    attributes = {"callee": ir.FlatSymbolRefAttr.get(name), "no_rule": ir.StringAttr.get(reason)}
    return create_op("tad.custom_call", [x.type], [x], **attributes).result


def get_callees(function: Any) -> list[str]:
    """With the rules of its custom calls."""
    calls = (op for op in walk(function) if op.name in ("func.call", "tad.custom_call"))
    return [op.attributes[x].value for op in calls for x in CALLEE_ROLES if x in op.attributes]


def find_reachable(
    root: str, successors: Callable[[str], list[str]], seen: set[str]
) -> Iterator[str]:
    """Skips those in `seen`, and adds the others to it."""
    stack = [root]
    while stack:
        if (name := stack.pop()) not in seen:
            seen.add(name)
            yield name
            stack += successors(name)


def get_functions(module: Any) -> dict[str, Any]:
    return {get_name(op): op for op in module.body.operations if isinstance(op, func.FuncOp)}


def erase_unused(module: Any) -> None:
    functions = get_functions(module)
    used = set(find_reachable("main", lambda name: get_callees(functions[name]), set()))
    for name in functions.keys() - used:
        functions[name].operation.erase()
