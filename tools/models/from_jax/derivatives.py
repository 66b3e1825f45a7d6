"""Keeps `stop_gradient`, `custom_jvp` and `custom_vjp`, of which StableHLO has no trace.

Each becomes a call of a function that is marked with what the call must turn into.
"""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import jaxpr_as_fun, primitives
from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func
from rewriting import find_ops, replace

# A rule often calls its own function, so the rules within rules must end somewhere.
HIGHEST_ORDER = 2
Function = Callable[..., Sequence[Any]]


def is_float(x: Any) -> bool:
    return bool(jnp.issubdtype(x.dtype, jnp.floating))


def floats(values: Sequence[Any]) -> list[Any]:
    return [x for x in values if is_float(x)]


def define(context: Any, name: str, body: Function, inputs: list[Any], outputs: list[Any]) -> Any:
    module = context.module_context
    types = ([mlir.aval_to_ir_type(module, x) for x in side] for side in (inputs, outputs))
    function = func.FuncOp(name, tuple(types), visibility="private", ip=module.ip)
    module.symbol_table.insert(function)
    inner = context.replace(avals_in=inputs, avals_out=outputs, const_lowering={})
    with ir.InsertionPoint(function.add_entry_block()):
        func.ReturnOp(list(mlir.lower_fun(body)(inner, *function.arguments)))
    return function


def call(context: Any, body: Function, operands: Sequence[Any], op: str, **rules: Any) -> Any:
    function = define(context, op, body, list(context.avals_in), list(context.avals_out))
    names = {key: ir.FlatSymbolRefAttr.get(rule.name.value) for key, rule in rules.items()}
    function.attributes[f"tad.{op}"] = ir.DictAttr.get(names)
    return func.CallOp(function, list(operands)).results


def lower_stop_gradient(context: Any, x: Any) -> Any:
    return call(context, lambda x: [x], [x], "detach") if is_float(context.avals_in[0]) else [x]


class CustomCall:
    """One call of a function with a rule, and the rule as `tad.custom_call` wants it."""

    def __init__(self, context: Any, params: dict[str, Any]) -> None:
        self.context, self.params = context, params
        self.inputs, self.outputs = list(context.avals_in), list(context.avals_out)
        # JAX's rules do not cover the values that the function closes over.
        self.num_closed = params.get("num_consts", 0)
        self.active = [i for i, x in enumerate(self.inputs) if is_float(x) and i >= self.num_closed]

    def evaluate(self, *arguments: Any) -> Any:
        if "call_jaxpr" in self.params:
            return jaxpr_as_fun(self.params["call_jaxpr"])(*arguments)
        return self.context.primitive.impl(*arguments, **self.params)

    def of_active(self, arguments: Sequence[Any]) -> tuple[Function, list[Any]]:
        """The float results as a function of the active arguments, and those arguments."""

        def function(*active: Any) -> list[Any]:
            given = dict(enumerate(arguments)) | dict(zip(self.active, active, strict=True))
            primitive = self.context.primitive
            return floats(primitive.bind(*given.values(), **primitive.get_bind_params(self.params)))

        return function, [arguments[i] for i in self.active]

    def jvp(self, *values: Any) -> Any:
        function, point = self.of_active(values[: len(self.inputs)])
        return jax.jvp(function, point, list(values[-len(self.active) :]))[1]

    def forward(self, *arguments: Any) -> list[Any]:
        return [*self.evaluate(*arguments), *arguments]

    def backward(self, *values: Any) -> list[Any]:
        function, point = self.of_active(values[: len(self.inputs)])
        gradients = jax.vjp(function, *point)[1](list(values[len(self.inputs) :]))
        closed_over = floats(values[: self.num_closed])
        return [*map(jnp.zeros_like, closed_over), *gradients]

    def define_rules(self) -> dict[str, Any]:
        x, y = self.inputs, self.outputs
        if self.context.primitive is primitives.custom_jvp_call_p:
            return {"jvp": define(self.context, "jvp", self.jvp, x + y + floats(x), floats(y))}
        return {
            "forward": define(self.context, "forward", self.forward, x, y + x),
            "backward": define(self.context, "backward", self.backward, x + floats(y), floats(x)),
        }


def get_rules() -> dict[Any, Any]:
    order = 0

    def lower_custom_call(context: Any, *operands: Any, **params: Any) -> Any:
        nonlocal order
        custom = CustomCall(context, params)
        if order == HIGHEST_ORDER or not custom.active or not floats(custom.outputs):
            return mlir.lower_fun(custom.evaluate)(context, *operands)
        order += 1
        rules = custom.define_rules()
        order -= 1
        return call(context, custom.evaluate, operands, "custom_call", **rules)

    return {
        primitives.stop_gradient_p: lower_stop_gradient,
        primitives.custom_jvp_call_p: lower_custom_call,
        primitives.custom_vjp_call_p: lower_custom_call,
        # Its solver stops gradients, which a rule of its own then supplies.
        primitives.linear_solve_p: lower_custom_call,
    }


def lower(module: Any) -> None:
    """Replaces the calls of marked functions."""
    marks = {}
    for function in find_ops(module, "func.func"):
        for name in ("tad.detach", "tad.custom_call"):
            if name in function.attributes:
                rules = {rule.name: rule.attr for rule in function.attributes[name]}
                marks[function.attributes["sym_name"].value] = name, rules
                del function.attributes[name]
    for op in find_ops(module, "func.call"):
        callee = op.attributes["callee"]
        if callee.value not in marks:
            continue
        name, rules = marks[callee.value]
        types = [result.type for result in op.results]
        attributes = rules and rules | {"callee": callee}
        with ir.InsertionPoint(op), op.location:
            marked = ir.Operation.create(name, types, list(op.operands), attributes)
        replace(op, marked.results)
