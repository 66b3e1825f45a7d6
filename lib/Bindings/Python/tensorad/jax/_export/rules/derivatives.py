"""Keeps `stop_gradient` and JAX's derivative rules, of which StableHLO has no trace.

A call with a rule is lowered in three steps. JAX's lowering leaves a call of a declaration. Then
the rules are defined, an order at a time. After the lowering to linalg, which tells what rules have
no lowering, the calls become `tad.custom_call`.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from jax.extend.core import jaxprs_in_params, primitives
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func

from ..libraries import is_slow_to_trace
from ..operations import create_op
from ..primitives import LOWERINGS, get_own_lowering
from ..stablehlo.foreign import find_foreign_ops, name_op
from ..stablehlo.functions import find_reachable, get_callees, get_functions, refuse
from ..stablehlo.matching import find_ops, get_function, get_name, replace
from . import chain_rule
from .activity import Activity, Annotator, Site, get_greatest, has_rule, site_p
from .custom_call import CustomCall, RefusalError, remove_dead_code
from .functions import declare, define, define_forward, define_rule
from .rule_results import check_results

# Rules that call each other hold to every order. Those that need a new function at each order end
# at the highest, or from the lowest on as soon as they have taken more than the most ops.
LOWEST_ORDER, HIGHEST_ORDER, MOST_OPS = 2, 6, 1000


@dataclass
class Derivative:
    """How a call is differentiated."""

    callee: str
    name: str
    rules: dict[str, str] = field(default_factory=dict)
    refusal: str = ""
    """Why it has no rules."""
    uncovered: dict[int, str] = field(default_factory=dict)
    """By operand, why the rules are not for it."""

    def drop_rule(self, role: str, op: str) -> None:
        for name in ["jvp"] if role == "jvp" else ["forward", "backward"]:
            self.rules.pop(name, None)
        self.refusal = f"has a rule that uses {op}, which cannot be exported"

    def create_call(self, call: Any) -> Any:
        operands = list(call.operands)
        names = self.rules | {"callee": self.callee}
        attributes = {role: ir.FlatSymbolRefAttr.get(name) for role, name in names.items()}
        if self.rules:
            for i, reason in self.uncovered.items():
                operands[i] = refuse(call, operands[i], f"{self.name} {reason}")
        else:
            attributes["no_rule"] = ir.StringAttr.get(f"{self.name} {self.refusal}")
        return create_op("tad.custom_call", [y.type for y in call.results], operands, **attributes)


def detach(x: Any) -> Any:
    element = getattr(x.type, "element_type", None)
    if not isinstance(element, ir.FloatType | ir.ComplexType):
        return x
    return create_op("tad.detach", [x.type], [x]).result


def detach_where(values: Sequence[Any], activities: Any, *which: Activity) -> list[Any]:
    return [detach(x) if a in which else x for x, a in zip(values, activities, strict=True)]


def count_ops(jaxpr: Any) -> int:
    nested = (inner for equation in jaxpr.eqns for inner in jaxprs_in_params(equation.params))
    num_slow = sum(map(is_slow_to_trace, jaxpr.eqns))
    return len(jaxpr.eqns) + MOST_OPS * num_slow + sum(map(count_ops, nested))


def describe(error: Exception) -> str:
    if isinstance(error, RefusalError):
        return str(error)
    return "has a rule that raised " + f"{type(error).__name__}: {error}".splitlines()[0][:200]


class Derivatives:
    """The calls with rules in one export."""

    def __init__(self, *, covers_others: bool) -> None:
        """With `covers_others`, rules are for every operand that can vary, unless they raise."""
        self.covers_others = covers_others
        self.annotator = Annotator()
        self.declared: dict[str, CustomCall] = {}
        self.derivatives: dict[str, Derivative] = {}
        self.by_kind: dict[Hashable, list[tuple[CustomCall, Derivative]]] = defaultdict(list)
        self.rule_sizes: dict[str, int] = {}
        self.final_rules: set[str] = set()
        """Those whose derivatives are an error anyway."""

    def annotate(self, jaxpr: Any, wrt: Collection[int]) -> Any:
        arguments = tuple(
            get_greatest([x], Activity.ACTIVE if i in wrt else Activity.OTHER)[0]
            for i, x in enumerate(jaxpr.in_avals)
        )
        return self.annotator.annotate(remove_dead_code(jaxpr), arguments)[0]

    def get_lowerings(self) -> dict[Any, Any]:
        return {
            **LOWERINGS,
            **chain_rule.LOWERINGS,
            **dict.fromkeys(self.annotator.with_rules, self.lower_call),
            site_p: self.lower_site,
            primitives.stop_gradient_p: lambda _, x: [detach(x)],
        }

    def lower_call(self, context: Any, *operands: Any, **params: Any) -> Any:
        """One that was hidden, as in the lowering of another primitive, so anything may vary."""
        if not has_rule(context.primitive, params, context.avals_in):
            return get_own_lowering(context.primitive)(context, *operands, **params)
        activities = map(get_greatest, (context.avals_in, context.avals_out))
        site = Site(context.primitive, tuple(sorted(params.items())), *activities)
        return self.lower_site(context, *operands, site=site)

    def lower_site(self, context: Any, *operands: Any, site: Site, **_: Any) -> Any:
        """TensorAD must not find a value active that JAX does not, since a later rule may raise."""
        call = CustomCall(context.replace(primitive=site.primitive), site)
        function = declare(context, call.name, call.inputs, call.outputs)
        self.declared[function.name.value] = call

        def create_call(*constant: Activity) -> list[Any]:
            arguments = detach_where(operands, site.operands, *constant)
            return detach_where(func.CallOp(function, arguments).results, site.results, *constant)

        if not any(site.results):
            return create_call(*Activity)
        results = create_call(Activity.CONSTANT)
        if Activity.OTHER in site.results and Activity.ACTIVE in site.operands:
            others = create_call(Activity.CONSTANT, Activity.ACTIVE)
            choices = zip(results, others, site.results, strict=True)
            return [other if x is Activity.OTHER else y for y, other, x in choices]
        return results

    def trace_rules(self, call: CustomCall) -> dict[int, str]:
        """Returns the operands that may vary and that the rules are not for, with the reasons."""
        expected, varying = map(call.find_operands, (Activity.ACTIVE, Activity.OTHER))
        closed_over = [i for i in range(call.num_closed_over) if call.site.operands[i]]
        uncovered = dict.fromkeys(closed_over, "has no rule for a value that it closes over")
        reason = "was exported with no rule for this operand"
        if self.covers_others and varying != expected:
            try:
                call.trace_rules(varying)
                return uncovered
            except Exception as error:
                reason = describe(error)
        if not expected:
            raise RefusalError(reason if varying else uncovered[closed_over[0]])
        call.trace_rules(expected)
        return uncovered | {i: reason for i in varying if i not in expected}

    def define_rules(self, symbols: Any, name: str, order: int, *, is_last: bool) -> list[str]:
        """Returns the new rules. `order` is that of the derivative which the call is a part of."""
        call = self.declared[name]
        derivative = self.derivatives[name]
        peers = self.by_kind[call.get_kind()]
        if is_last and not peers:
            return []
        try:
            if call.body or not peers:
                derivative.uncovered = self.trace_rules(call)
            for peer, known in peers:
                if not call.body or peer.text == call.text:
                    self.derivatives[name] = known
                    return []
            if is_last:
                return []
            refusal, functions = check_results(call), {}
            for role, traced in call.rules.items():
                rule, size = call.finish_rule(role, refusal), count_ops(traced)
                # That may trace the rules of the next order, which is wasted where they end.
                is_final = size > MOST_OPS and refusal
                if not is_final and (order + 1 < LOWEST_ORDER or size <= MOST_OPS):
                    rule, _ = self.annotator.annotate(rule, call.get_activities(role))
                functions[role] = define_rule(call, role, rule)
                self.rule_sizes[functions[role].name.value] = size
                if is_final:
                    self.final_rules.add(functions[role].name.value)
        # A user's rule may raise anything, and the function may be wanted without it.
        except Exception as error:
            derivative.refusal = describe(error)
            return []
        new_rules = [function.name.value for function in functions.values()]
        if "backward" in functions:
            functions["forward"] = define_forward(call, symbols[name])
        derivative.rules = {role: function.name.value for role, function in functions.items()}
        peers.append((call, derivative))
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
                if not any(call.site.results):
                    continue
                refusal = f"has rules that were exported to order {len(path)}"
                self.derivatives[name] = Derivative(name, call.name, refusal=refusal)
                if function in self.final_rules:
                    continue
                recurs = any(self.declared[x].name == call.name for x in path)
                is_last = len(path) == HIGHEST_ORDER or (is_large and recurs)
                rules = self.define_rules(symbols, name, len(path), is_last=is_last)
                queue += [(rule, [*path, name]) for rule in rules]

    def get_uses(self, functions: Any, name: str, *, with_rules: bool) -> list[str]:
        """The functions that `name` needs, once its custom calls are made."""
        uses = []
        for callee in get_callees(functions[name]):
            derivative = self.derivatives.get(callee) or Derivative(callee, callee)
            uses += [derivative.callee, *(derivative.rules.values() if with_rules else ())]
        return uses

    def complete(self, module: Any) -> None:
        """Defines what JAX's lowering of `module` has left declared."""
        if not self.declared:
            return
        lowering = next(iter(self.declared.values())).context.module_context
        # Before 0.10.2, JAX has by now erased functions that these still refer to.
        lowering.lowering_cache.clear()
        lowering.cached_primitive_lowerings.clear()
        symbols = lowering.symbol_table
        used: set[str] = set()
        with module.context, ir.Location.unknown():
            self.define_all_rules(symbols)
            get_uses = partial(self.get_uses, symbols, with_rules=True)
            for name in find_reachable("main", get_uses, used):
                if call := self.declared.get(name):
                    lower = partial(get_own_lowering(call.primitive), **call.params)
                    define(symbols[name], lower, call.context)
            for op in find_ops(module, "func.call"):
                if derivative := self.derivatives.get(op.attributes["callee"].value):
                    op.attributes["callee"] = ir.FlatSymbolRefAttr.get(derivative.callee)
            for name, function in get_functions(module).items():
                if name not in used:
                    function.operation.erase()

    def drop_unlowered_rules(self, module: Any) -> None:
        """A rule that has no lowering to linalg costs only the order that needs it."""
        ops = filter(get_function, find_foreign_ops(module))
        foreign = {get_name(get_function(op)): name_op(op) for op in ops}
        if not foreign:
            return
        functions = get_functions(module)
        get_uses = partial(self.get_uses, functions, with_rules=False)
        for derivative in self.derivatives.values():
            for role, rule in list(derivative.rules.items()):
                reached = find_reachable(rule, get_uses, set()) if rule in functions else ()
                if op := next((foreign[name] for name in reached if name in foreign), None):
                    derivative.drop_rule(role, op)

    def lower(self, module: Any) -> None:
        """Makes the custom calls, in a module that has been lowered to linalg."""
        if not self.derivatives:
            return
        self.drop_unlowered_rules(module)
        for op in find_ops(module, "func.call"):
            if derivative := self.derivatives.get(op.attributes["callee"].value):
                with ir.InsertionPoint(op), op.location:
                    replace(op, derivative.create_call(op).results)
