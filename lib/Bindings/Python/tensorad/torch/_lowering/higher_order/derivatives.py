"""Derivatives that a graph takes, and those that it defines for an `autograd.Function`."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx import GraphModule

from tensorad import _ir as ir
from tensorad.torch._lowering.graph import Call, Importer, get_fake, to_values
from tensorad.torch._lowering.symbols import SYMBOLIC, Symbols

Values = Sequence[ir.Value]


def vjp(
    call: Call, body: GraphModule, primals: Values, cotangent: ir.Value, captured: Any
) -> Values:
    """The gradients of the one result of `body`."""
    return ir.vjp(lambda *x: call.inline(body, [*x, *captured])[0], primals, cotangent)


def has_tangents(x: ir.Value) -> bool:
    return x.element.is_float or x.element.is_complex


def make_zero(x: ir.Value) -> ir.Value:
    return ir.full(x.shape, 0, x.element) if x.is_tensor else ir.constant(0, x.element)


def get_hidden_symbols(call: Call, rules: Sequence[GraphModule]) -> list[Any]:
    """The symbols of the caller's that the rules' sizes use, and that no argument's shape shows."""

    def get_expressions(node: Any) -> list[Any]:
        fakes = torch.utils._pytree.tree_leaves(get_fake(node))
        numbers = (size for x in fakes for size in (x.shape if torch.is_tensor(x) else [x]))
        return [number.node.expr for number in numbers if isinstance(number, SYMBOLIC)]

    hidden = set()
    for rule in rules:
        shown = {e for x in rule.graph.find_nodes(op="placeholder") for e in get_expressions(x)}
        expressions = (e for node in rule.graph.nodes for e in get_expressions(node))
        hidden |= {symbol for e in expressions for symbol in e.free_symbols} - shown
    return sorted(hidden & call.symbols.values.keys(), key=str)


def custom_rule(
    call: Call,
    backward: GraphModule | None,
    jvp: GraphModule | None,
    operands: Values,
    values: Values,
    captured: Sequence[Any],
) -> Values:
    """Gives `values`, whose only derivatives are those by `operands` that the subgraphs define.

    `backward` takes the results and their cotangents to a gradient for each operand. `jvp` takes
    the results and a tangent for each operand to the results' tangents. None stands for zeros.

    The callee takes all that the node does, and returns `values`. What a rule captures is a
    residual, and so keeps its own derivative at the next order.
    """
    symbols = get_hidden_symbols(call, [rule for rule in (backward, jvp) if rule])
    closure = to_values([*captured, *map(call.symbols.evaluate, symbols)])
    arguments = [*operands, *values, *closure]
    first, last = len(operands), len(operands) + len(values)

    def define(name: str, like: Values, body: Callable[..., Values]) -> ir.Function:
        return ir.function(f"custom_{name}", [x.type for x in like], body)

    def apply(rule: GraphModule, given: Values, seeds: Values, likes: Values) -> list[ir.Value]:
        """`given` are the arguments and then the results."""
        closed, results = given[last : len(arguments)], given[len(arguments) :]
        known = Symbols()
        known.values.update(zip(symbols, closed[len(captured) :], strict=True))
        derivatives = Importer(rule, known).run([*results, *seeds, *closed[: len(captured)]])
        pairs = zip(derivatives, likes, strict=True)
        return [make_zero(x) if d is None else ir.with_shape(d, x.shape) for d, x in pairs]

    given_count = len(arguments) + len(values)
    callee = define("function", arguments, lambda *x: x[first:last])
    rules = {}
    if jvp:
        rules["jvp"] = define(
            "jvp",
            [*arguments, *values, *filter(has_tangents, arguments)],
            lambda *x: apply(jvp, x[:given_count], x[given_count:][:first], x[first:last]),
        )
    if backward:

        def pull_back(*x: ir.Value) -> list[ir.Value]:
            gradients = apply(backward, x[:given_count], x[given_count:], x[:first])
            return [*gradients, *map(make_zero, filter(has_tangents, x[first : len(arguments)]))]

        def push_forward(*x: ir.Value) -> list[ir.Value]:
            # A saved result has this same rule, so the function names itself.
            results = ir.call(callee, *x, **rules)
            return [*results, *x, *results]

        rules["backward"] = define("backward", [*arguments, *values, *values], pull_back)
        name = f"{callee.name}_forward"
        rules["forward"] = ir.Function(name, [])
        ir.function(name, [x.type for x in arguments], push_forward)
    return ir.call(callee, *arguments, **rules)
