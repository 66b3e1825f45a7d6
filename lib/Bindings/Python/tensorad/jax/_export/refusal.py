"""Makes a derivative an error, and leaves the value as it is.

A rule that is not linear is an error in the mode that needs its transpose. The error shows the
call, so such a rule's name is the reason.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func


def square(x: Any) -> Any:
    return ir.Operation.create("arith.mulf", [x.type], [x, x]).result


def floats(values: Sequence[Any]) -> list[Any]:
    return [x for x in values if isinstance(x.type.element_type, ir.FloatType)]


class Refuser:
    def __init__(self, module: Any, symbols: Any) -> None:
        self.module, self.symbols = module, symbols

    def add_function(
        self, name: str, inputs: Sequence[Any], outputs: Sequence[Any], body: Callable[..., Any]
    ) -> Any:
        """It has the types of the values `inputs` and `outputs`."""
        # It may quote a user's exception, which must not read as IR to whoever searches the text.
        name = re.sub(r"[^\w,:']+", " ", name, flags=re.ASCII).strip()
        signature = [x.type for x in inputs], [x.type for x in outputs]
        at_end = ir.InsertionPoint(self.module.body)
        function = func.FuncOp(name, signature, visibility="private", ip=at_end)
        self.symbols.insert(function)
        with ir.InsertionPoint(function.add_entry_block()):
            func.ReturnOp(body(*function.arguments))
        return ir.FlatSymbolRefAttr.get(function.name.value)

    def guard(self, x: Any, reason: str) -> Any:
        """Passes `x` through a custom call that stops each mode."""
        identity = self.add_function("identity", [x], [x], lambda x: [x])
        jvp = self.add_function(reason, [x, x, x], [x], lambda *values: [square(values[-1])])
        backward = self.add_function(reason, [x], [x], lambda cotangent: [square(cotangent)])
        for rules in ({"jvp": jvp}, {"forward": identity, "backward": backward}):
            x = ir.Operation.create("tad.custom_call", [x.type], [x], rules | {"callee": identity})
            x = x.result
        return x

    def add_jvp(self, call: Any, reason: str) -> Any:
        """With a rule, the results depend on guarded operands even if the body detaches them."""
        x, y = list(call.operands), list(call.results)
        results = slice(len(x), len(x) + len(y))
        return self.add_function(
            reason, x + y + floats(x), floats(y), lambda *v: floats(v[results])
        )
