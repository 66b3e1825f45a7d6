"""Keeps `stop_gradient` and JAX's derivative rules, of which StableHLO has no trace.

A call with a rule is lowered in three steps. JAX's lowering leaves a call of a declaration. Then
the rules are defined, an order at a time. After the lowering to linalg, which may change their
types, the calls become `tad.custom_call`.
"""

import sys
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from jax import lax
from jax._src.custom_derivatives import linear_call_p
from jax.extend.core import Primitive, jaxprs_in_params, primitives
from jax.interpreters import ad, mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func

from tensorad.export.rewriting import replace

from .chain_rule import is_float
from .custom_call import CustomCall, RefusalError, floats
from .functions import declare, define, define_forward, define_rule
from .matching import find_ops, match, walk
from .refusal import Refuser
from .rule_results import check_results

# Their lowerings are approximations, rejection loops or bit tricks, or share ties unequally.
WITH_RULES = [
    *(primitives.custom_jvp_call_p, primitives.custom_vjp_call_p, primitives.linear_solve_p),
    *(lax.logistic_p, lax.erf_p, lax.erfc_p, lax.erf_inv_p, lax.bessel_i0e_p),
    *(lax.lgamma_p, lax.polygamma_p, lax.igamma_p, lax.igammac_p, primitives.random_gamma_p),
    *(lax.reduce_precision_p, lax.scatter_max_p, lax.scatter_min_p, linear_call_p),
]
# `math` has these, with rules of its own.
MATH_OPS = ["asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh"]

# Rules that call each other hold to every order. Those that need a new function at each order end
# at the highest, or from the lowest on as soon as they have taken more than the most ops.
LOWEST_ORDER, HIGHEST_ORDER, MOST_OPS = 2, 6, 1000


@dataclass
class Derivative:
    """How a call is differentiated."""

    callee: str
    name: str
    rules: dict[str, str] = field(default_factory=dict)
    refusals: dict[int, str] = field(default_factory=dict)
    """By operand, why no derivative may pass."""

    def refuse(self, positions: Sequence[int], reason: str) -> None:
        self.refusals = dict.fromkeys(positions, f"{self.name} {reason}") | self.refusals

    def drop_rule(self, role: str, positions: Sequence[int], op: str) -> None:
        for name in ["jvp"] if role == "jvp" else ["forward", "backward"]:
            self.rules.pop(name, None)
        if not self.rules:
            self.refuse(positions, f"has a rule that uses {op}, which cannot be exported")

    def create_call(self, call: Any, refuser: Refuser) -> Any:
        operands = list(call.operands)
        for i, reason in self.refusals.items():
            if not match(operands[i], "arith.constant"):
                operands[i] = refuser.guard(operands[i], reason)
        names = self.rules | {"callee": self.callee}
        attributes = {role: ir.FlatSymbolRefAttr.get(name) for role, name in names.items()}
        if not self.rules:
            attributes["jvp"] = refuser.add_jvp(call, self.refusals[max(self.refusals)])
        types = [result.type for result in call.results]
        return ir.Operation.create("tad.custom_call", types, operands, attributes)


def detach(x: Any) -> Any:
    if not isinstance(x.type.element_type, ir.FloatType):
        return x
    x.context.allow_unregistered_dialects = True
    return ir.Operation.create("tad.detach", [x.type], [x]).result


def find_foreign_primitives() -> list[Any]:
    """Those with a rule and a lowering that a user or a library has defined."""
    modules = [module for name, module in sys.modules.items() if name.startswith("jax.")]
    values = (x for module in modules for x in vars(module).values())
    own = {x for x in values if issubclass(type(x), Primitive)}
    return list((ad.primitive_jvps.keys() & mlir._lowerings.keys()) - own)


def use_math_ops(module: Any) -> None:
    for op in find_ops(module, *(f"chlo.{name}" for name in MATH_OPS)):
        if isinstance(op.result.type.element_type, ir.FloatType):
            name = op.name.replace("chlo", "math")
            with ir.InsertionPoint(op), op.location:
                replace(op, ir.Operation.create(name, [op.result.type], list(op.operands)).results)


def count_ops(jaxpr: Any) -> int:
    nested = (inner for equation in jaxpr.eqns for inner in jaxprs_in_params(equation.params))
    return len(jaxpr.eqns) + sum(map(count_ops, nested))


def get_callees(function: Any) -> list[str]:
    return [op.attributes["callee"].value for op in find_ops(function, "func.call")]


def find_reachable(
    root: str, successors: Callable[[str], list[str]], seen: set[str]
) -> Iterator[str]:
    """Skips those in `seen`, and adds the others to it."""
    stack = [root]
    while stack:
        if (name := stack.pop()) not in seen:
            seen.add(name)
            yield name
            stack += successors(name)


class Derivatives:
    """The calls with rules in one export."""

    def __init__(self, lowerings: dict[Any, Any]) -> None:
        """`lowerings` are those that take the place of JAX's."""
        self.lowerings = lowerings
        self.declared: dict[str, CustomCall] = {}
        self.derivatives: dict[str, Derivative] = {}
        self.by_identity: dict[Hashable, Derivative] = {}
        self.rule_sizes: dict[str, int] = {}
        self.names_with_rules: set[str] = set()

    def get_rules(self) -> dict[Any, Any]:
        rules = dict.fromkeys(WITH_RULES + find_foreign_primitives(), self.declare_call)
        return self.lowerings | rules | {primitives.stop_gradient_p: lambda _, x: [detach(x)]}

    def get_lowering(self, call: CustomCall) -> Callable[..., Any]:
        lower = self.lowerings.get(call.primitive) or mlir._lowerings[call.primitive].rule
        return partial(lower, **call.params)

    def declare_call(self, context: Any, *operands: Any, **params: Any) -> Any:
        call = CustomCall(context, params)
        if not floats(call.outputs):
            operands = tuple(map(detach, operands))
        if not call.active or not floats(call.outputs):
            return self.get_lowering(call)(context, *operands)
        function = declare(context, call.name, call.inputs, call.outputs)
        self.declared[function.name.value] = call
        return func.CallOp(function, list(operands)).results

    def define_rules(self, symbols: Any, name: str, limit: int | None) -> list[str]:
        """Returns the new rules. `limit` is the order that has been reached, if it is the last."""
        call = self.declared[name]
        derivative = self.derivatives[name] = Derivative(name, call.name)
        uncovered = [i for i, x in enumerate(call.inputs) if is_float(x) and i not in call.active]
        derivative.refuse(uncovered, "has no rule for this operand or closed over value")
        try:
            is_worth_tracing = not limit or call.full_name in self.names_with_rules
            rules = call.trace_rules() if is_worth_tracing else {}
            identity = call.identify(rules)
            if identity in self.by_identity:
                self.derivatives[name] = self.by_identity[identity]
                return []
            if limit:
                derivative.refuse(call.active, f"has rules that were exported to order {limit}")
                return []
            if reason := check_results(call):
                call.second_order_refusal = reason
                rules = call.trace_rules()
            functions = {role: define_rule(call, role, rule) for role, rule in rules.items()}
        except RefusalError as error:
            derivative.refuse(call.active, str(error))
            return []
        # A user's rule may raise anything, and the function may be wanted without it.
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0][:100]
            derivative.refuse(call.active, f"has a rule that raised {cause}")
            return []
        new_rules = [function.name.value for function in functions.values()]
        self.rule_sizes.update(zip(new_rules, map(count_ops, rules.values()), strict=True))
        if "backward" in functions:
            functions["forward"] = define_forward(call, symbols[name])
        derivative.rules = {role: function.name.value for role, function in functions.items()}
        self.by_identity[identity] = derivative
        self.names_with_rules.add(call.full_name)
        return new_rules

    def define_all_rules(self, symbols: Any) -> None:
        """Breadth first, so that each call is met at the lowest order that needs its rule."""
        seen: set[str] = set()
        sizes: Counter[str] = Counter()
        # Each function, with the calls whose rules have led to it.
        queue: deque[tuple[str, list[str]]] = deque([("main", [])])
        while queue:
            function, path = queue.popleft()
            reached = list(find_reachable(function, lambda x: get_callees(symbols[x]), seen))
            if path:
                sizes[path[0]] += self.rule_sizes[function]
            is_large = len(path) >= LOWEST_ORDER and sizes[path[0]] > MOST_OPS
            for name in filter(self.declared.__contains__, reached):
                call = self.declared[name]
                recurs = call.body and any(self.declared[x].name == call.name for x in path)
                is_last = len(path) == HIGHEST_ORDER or (is_large and recurs)
                rules = self.define_rules(symbols, name, len(path) if is_last else None)
                queue += [(rule, [*path, name]) for rule in rules]

    def get_uses(self, symbols: Any, name: str, *, with_rules: bool) -> list[str]:
        """The functions that `name` needs, once its custom calls are made."""
        uses = []
        for callee in get_callees(symbols[name]):
            derivative = self.derivatives.get(callee) or Derivative(callee, callee)
            uses += [derivative.callee, *(derivative.rules.values() if with_rules else ())]
        return uses

    def erase_unused(self, module: Any, used: set[str]) -> None:
        for function in list(module.body.operations):
            if isinstance(function, func.FuncOp) and function.name.value not in used:
                function.operation.erase()

    def complete(self, module: Any) -> None:
        """Defines what JAX's lowering of `module` has left declared."""
        if not self.declared:
            return
        symbols = next(iter(self.declared.values())).context.module_context.symbol_table
        module.context.allow_unregistered_dialects = True
        used: set[str] = set()
        with module.context, ir.Location.unknown():
            self.define_all_rules(symbols)
            for name in find_reachable(
                "main", partial(self.get_uses, symbols, with_rules=True), used
            ):
                if call := self.declared.get(name):
                    define(symbols[name], self.get_lowering(call), call.context)
            for op in find_ops(module, "func.call"):
                if derivative := self.derivatives.get(op.attributes["callee"].value):
                    op.attributes["callee"] = ir.FlatSymbolRefAttr.get(derivative.callee)
            self.erase_unused(module, used)

    def refuse_unlowered_rules(self, module: Any, symbols: Any) -> None:
        """A rule that has no lowering to linalg costs only the order that needs it."""
        foreign = {}
        for op in walk(module):
            if op.name.startswith(("stablehlo.", "chlo.")):
                function = op
                while function.name != "func.func":
                    function = function.parent
                foreign[function.attributes["sym_name"].value] = op.name
        if not foreign:
            return
        get_uses = partial(self.get_uses, symbols, with_rules=False)
        for derivative in self.by_identity.values():
            for role, rule in list(derivative.rules.items()):
                reached = find_reachable(rule, get_uses, set()) if rule in symbols else ()
                if op := next((foreign[name] for name in reached if name in foreign), None):
                    derivative.drop_rule(role, self.declared[derivative.callee].active, op)
        get_uses = partial(self.get_uses, symbols, with_rules=True)
        self.erase_unused(module, set(find_reachable("main", get_uses, set())))

    def lower(self, module: Any) -> None:
        """Makes the custom calls, in a module that has been lowered to linalg."""
        symbols = ir.SymbolTable(module.operation)
        self.refuse_unlowered_rules(module, symbols)
        refuser = Refuser(module, symbols)
        for op in find_ops(module, "func.call"):
            if derivative := self.derivatives.get(op.attributes["callee"].value):
                with ir.InsertionPoint(op), op.location:
                    replace(op, derivative.create_call(op, refuser).results)
