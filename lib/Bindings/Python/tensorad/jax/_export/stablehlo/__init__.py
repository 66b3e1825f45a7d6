"""Lowers a module of StableHLO to `linalg`, `scf` and `tad`, whether JAX or a file has given it."""

from typing import Any

from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo

from tensorad.export.program import ExportError

from . import control_flow, elementwise, matrices, order, scatter  # noqa: F401 (their lowerings)
from .cleanup import clean_up
from .expansion import Expander
from .foreign import refuse_foreign_ops, refuse_foreign_types
from .functions import erase_unused
from .locations import find_place, print_module

TO_LINALG = "builtin.module(func.func(chlo-legalize-to-stablehlo),stablehlo-legalize-to-linalg)"


def make_context() -> Any:
    stablehlo.register_stablehlo_passes()
    context = make_ir_context()
    context.allow_unregistered_dialects = True
    return context


def lower_module(module: Any) -> None:
    """Leaves the ops that have no lowering as they are."""
    with ir.Location.unknown():
        clean_up(module)
        Expander(module).run()
        # An expansion may have trivial ops of its own.
        clean_up(module)
        control_flow.prepare(module)
        try:
            passmanager.PassManager.parse(TO_LINALG).run(module.operation)
        except ir.MLIRError as error:
            first = error.error_diagnostics[0]
            place = find_place(first)
            message = f"StableHLO's lowering to linalg failed: {first.message}"
            raise ExportError(f"{place}: {message}" if place else message) from None
        control_flow.lower(module)


def finish_module(module: Any) -> str:
    erase_unused(module)
    refuse_foreign_ops(module)
    text = print_module(module)
    refuse_foreign_types(text)
    return text
