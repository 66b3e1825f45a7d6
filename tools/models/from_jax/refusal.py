"""Makes a derivative an error, and leaves the value as it is."""

import re
from typing import Any

from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func


def forbid_derivative(module: Any, symbols: Any, value: Any, reason: str) -> Any:
    """Passes `value` through two custom calls whose rules have no body.

    Each mode needs the transpose of one of them, and its error gives that rule's name, `reason`.
    """
    name = re.sub(r"[^\w(),:']+", " ", reason, flags=re.ASCII).strip()

    def add_function(name: str, num_arguments: int) -> Any:
        signature = [value.type] * num_arguments, [value.type]
        function = func.FuncOp(name, signature, visibility="private", ip=ir.InsertionPoint(module.body))
        symbols.insert(function)
        return function

    def refer(function: Any) -> Any:
        return ir.FlatSymbolRefAttr.get(function.name.value)

    identity = add_function("identity", 1)
    with ir.InsertionPoint(identity.add_entry_block()):
        func.ReturnOp(list(identity.arguments))
    for rules in (
        {"jvp": refer(add_function(f"({name})", 3))},
        {"forward": refer(identity), "backward": refer(add_function(f"[{name}]", 1))},
    ):
        attributes = rules | {"callee": refer(identity)}
        value = ir.Operation.create("tad.custom_call", [value.type], [value], attributes).result
    return value
