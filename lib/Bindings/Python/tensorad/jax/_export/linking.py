"""Lets an export call a function that is MLIR already, as one from `tensorad.jax` is.

JAX's lowering leaves a call of a declaration, whose name has a digest. The text is added last.
"""

import re
from collections.abc import Sequence
from typing import Any, Protocol
from weakref import WeakValueDictionary

from jaxlib.mlir.dialects import func

from .rules.functions import declare


class Linkable(Protocol):
    @property
    def text(self) -> Sequence[str]:
        """The pieces of a module's body."""

    @property
    def name(self) -> str: ...

    @property
    def digest(self) -> str: ...


# The jaxpr that is being exported keeps each alive.
declared: WeakValueDictionary[str, Linkable] = WeakValueDictionary()


def call_linked(context: Any, operands: Sequence[Any], callee: Linkable) -> Any:
    """Lowers a primitive to a call of `callee`."""
    declared[callee.digest] = callee
    function = declare(context, f"linked_{callee.digest}", context.avals_in, context.avals_out)
    return func.CallOp(function, list(operands)).results


def get_body(module: str) -> str:
    """A printed module without `module { }`. That is a module too, and may be appended to."""
    return re.sub(r"^module\b.*\n((?: .*\n|\n)*)\}.*", r"\1", module, flags=re.MULTILINE) + "\n"


def add_prefix(body: str, prefix: str) -> str:
    """To each symbol and each alias of an attribute."""

    def rename(match: re.Match[str]) -> str:
        return f"{match[1]}{prefix}{match[2]}" if match[1] else match[0]

    string = r'"(?:[^"\\]|\\.)*"'
    body = re.sub(r"^( *func\.func) (?:public )?@", r"\1 private @", body, flags=re.MULTILINE)
    names = r'(@"|@|#(?=(?:map|set|loc)\d*\b))((?<=")(?:[^"\\]|\\.)*"|\w)'
    return re.sub(f"{names}|{string}", rename, body)


def link(module: str) -> str:
    """Adds the functions that `call_linked` has declared in a printed module."""
    bodies: dict[str, str] = {}

    def redirect(match: re.Match[str]) -> str:
        callee = declared[match[1]]
        prefix = f"body_{callee.digest}_"
        if prefix not in bodies:
            bodies[prefix] = add_prefix("".join(callee.text), prefix)
        return f"call @{prefix}{callee.name}("

    # MLIR numbers a name that is declared again.
    module = re.sub(r"call @linked_([0-9a-f]{32})(?:_\d+)?\(", redirect, module)
    return "".join([get_body(module), *bodies.values()]) if bodies else module
