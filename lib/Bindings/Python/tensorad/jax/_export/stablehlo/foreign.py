"""Reports what has had no lowering."""

import re
from typing import Any

from tensorad.export.program import ExportError

from .expansion import get_kind
from .locations import STRING, find_place, find_primitive
from .matching import get_function, get_name, walk

DIALECTS = ("stablehlo", "chlo", "mhlo", "vhlo", "sdy", "mpmd")


def find_foreign_ops(module: Any) -> list[Any]:
    ops = (op for op in walk(module) if op.name.partition(".")[0] in DIALECTS)
    return [op for op in ops if not op.name.endswith(".return")]


def name_op(op: Any) -> str:
    kind = get_kind(op).replace("@", "stablehlo.custom_call @")
    primitive = find_primitive(op)
    return f"{primitive} ({kind})" if primitive else kind


def find_caller(op: Any) -> str | None:
    """The user's line that leads to `op`."""
    module = get_function(op).parent
    calls = [x for x in walk(module) if x.name in ("func.call", "tad.custom_call")]
    pending, seen = [op], set()
    for inner in pending:
        if place := find_place(inner):
            return place
        if (name := get_name(get_function(inner))) not in seen:
            seen.add(name)
            pending += [x for x in calls if x.attributes["callee"].value == name]
    return None


def refuse_foreign_ops(module: Any) -> None:
    if ops := find_foreign_ops(module):
        # An op that holds others is the cause of their having none.
        first = next(op for op in ops if op.parent.name.partition(".")[0] not in DIALECTS)
        place = get_function(first) and find_caller(first)
        raise ExportError(f"{f'{place}: ' if place else ''}{name_op(first)} cannot be exported")


def refuse_foreign_types(text: str) -> None:
    """And attributes."""
    pattern = rf"{STRING}|([#!](?:{'|'.join(DIALECTS)})[.<]\w+)"
    if names := sorted(set(re.findall(pattern, text)) - {""}):
        raise ExportError(f"{', '.join(names)} cannot be exported")
