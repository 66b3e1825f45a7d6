"""Adds functions to a module that JAX has lowered."""

from collections.abc import Callable, Sequence
from typing import Any

from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func

from ..operations import get_types
from .custom_call import CustomCall


def declare(context: Any, name: str, inputs: Sequence[Any], outputs: Sequence[Any]) -> Any:
    """Until it is defined it calls itself, since one of JAX's passes crashes on an empty body."""
    module, types = context.module_context, (get_types(context, x) for x in (inputs, outputs))
    function = func.FuncOp(name, tuple(types), visibility="private", ip=module.ip)
    module.symbol_table.insert(function)
    with ir.InsertionPoint(function.add_entry_block()):
        func.ReturnOp(list(func.CallOp(function, list(function.arguments)).results))
    return function


def define(function: Any, lower: Callable[..., Any], context: Any, **changes: Any) -> None:
    inner = context.replace(const_lowering={}, tokens_out=None, **changes)
    for op in reversed(list(function.entry_block.operations)):
        op.operation.erase()
    with ir.InsertionPoint(function.entry_block):
        func.ReturnOp(list(lower(inner, *function.arguments)))


def define_rule(call: CustomCall, role: str, rule: Any) -> Any:
    def lower(context: Any, *arguments: Any) -> Any:
        constants = [mlir.ir_constant(x) for x in rule.consts]
        return mlir.jaxpr_subcomp(
            *(context.module_context, rule.jaxpr, context.name_stack, mlir.TokenSet()),
            *(constants, *arguments),
            dim_var_values=[],
            const_lowering={},
            outer_traceback=None,
        )[0]

    function = declare(call.context, f"{call.name}_{role}", rule.in_avals, rule.out_avals)
    define(function, lower, call.context)
    return function


def define_forward(call: CustomCall, body: Any) -> Any:
    """Its residuals are the arguments."""

    def lower(_: Any, *arguments: Any) -> Any:
        return [*func.CallOp(body, list(arguments)).results, *arguments]

    outputs = call.outputs + call.inputs
    function = declare(call.context, f"{call.name}_forward", call.inputs, outputs)
    define(function, lower, call.context)
    return function
