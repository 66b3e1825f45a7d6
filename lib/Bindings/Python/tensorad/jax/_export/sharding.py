"""An export runs on one device, and tensor-run cannot read what JAX says of others."""

import re
from typing import Any

from tensorad.export.program import ExportError
from tensorad.export.rewriting import replace

from .matching import find_ops, walk


def remove_sharding(module: Any) -> None:
    for op in find_ops(module, "sdy.sharding_constraint", "sdy.reshard", "sdy.mesh"):
        replace(op, list(op.operands))
    for op in walk(module):
        if "sdy.sharding" in op.attributes:
            del op.attributes["sdy.sharding"]
        if op.name == "func.func":
            for name in {"arg_attrs", "res_attrs"} & set(op.attributes):
                if "#sdy." in str(op.attributes[name]):
                    del op.attributes[name]


def refuse_foreign(text: str) -> None:
    """`Program` sees only StableHLO's ops that have results, and no attributes or types."""
    dialects = "(?:sdy|mpmd|mhlo|chlo|stablehlo)"
    pattern = rf'(?:^ *"?|= "?|[#!])({dialects}[.<]\w+)'
    if foreign := sorted(set(re.findall(pattern, text, re.MULTILINE))):
        raise ExportError(f"there is no lowering to linalg for {', '.join(foreign)}")
