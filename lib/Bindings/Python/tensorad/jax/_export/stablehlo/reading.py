"""Reads a StableHLO file."""

from pathlib import Path
from typing import Any

import jax
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from tensorad.export.program import ExportError

from .functions import get_functions

BYTECODE_MAGIC = b"ML\xefR"


def parse(path: Path) -> Any:
    data = path.read_bytes()
    if not data.startswith(BYTECODE_MAGIC) and b"\0" in data:
        data = jax.export.deserialize(bytearray(data)).mlir_module_serialized
    # Bytecode starts with its version and the name of its producer.
    if data.startswith(BYTECODE_MAGIC) and b"StableHLO_v" in data[:32]:
        return stablehlo.deserialize_portable_artifact(ir.Context.current, data)
    return ir.Module.parseFile(str(path))


def read_module(path: Path) -> Any:
    """Its entry is `@main`."""
    try:
        module = parse(path)
    except OSError as error:
        raise ExportError(f"cannot read {path}: {error.strerror}") from None
    # JAX's reader raises whatever damaged bytes lead it to.
    except Exception as error:
        raise ExportError(f"{path} is not StableHLO: {error}") from None
    functions = get_functions(module)
    if "main" not in functions:
        public = [f for f in functions.values() if "private" not in str(f.sym_visibility)]
        if len(public) != 1:
            raise ExportError(f"{path} must have a function @main, or just one that is public")
        ir.SymbolTable.replace_all_symbol_uses(public[0].name.value, "main", module.operation)
        ir.SymbolTable.set_symbol_name(public[0], "main")
    return module
