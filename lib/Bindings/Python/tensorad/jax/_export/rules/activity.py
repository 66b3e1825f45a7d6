"""Finds which operands of each call with a rule can have a tangent, as JAX does when it
differentiates. A rule may raise if it is given one for any other.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax._src.custom_derivatives import linear_call_p
from jax.core import ShapedArray
from jax.custom_derivatives import SymbolicZero
from jax.extend.core import Literal, Primitive, jaxprs_in_params, primitives
from jax.interpreters import ad, mlir

from tensorad.jax._types import is_complex, is_inexact

from .. import libraries
from ..hooks import LIBRARY_MARK, ORDINARY_MARK
from ..native import native_p, of_some

# Their lowerings are rejection loops or bit tricks, or the solver of an equation.
WITH_RULES = {
    *(primitives.custom_jvp_call_p, primitives.custom_vjp_call_p, primitives.linear_solve_p),
    *(primitives.random_gamma_p, lax.reduce_precision_p, linear_call_p),
}
# For complex numbers, their lowerings have kinks.
WITH_COMPLEX_RULES = {lax.asin_p, lax.acos_p, lax.atan_p, lax.asinh_p, lax.acosh_p, lax.atanh_p}
PIECEWISE_CONSTANT = {lax.sign_p, lax.floor_p, lax.ceil_p, lax.round_p}
# Each result is made of the operand at the same distance from the end.
SIDE_BY_SIDE = {lax.sort_p, lax.optimization_barrier_p, libraries.error_if_p}
# By the parameter that holds the function.
CALLS = {
    primitives.jit_p: "jaxpr",
    primitives.remat_p: "jaxpr",
    primitives.closed_call_p: "call_jaxpr",
}


class Activity(IntEnum):
    CONSTANT = 0
    OTHER = 1
    """It depends on arguments, but no derivative is expected to pass through it."""
    ACTIVE = 2


Activities = tuple[Activity, ...]


@dataclass(frozen=True)
class Site:
    """A call with a rule, and the activities of its operands and its results."""

    primitive: Any
    params: tuple[tuple[str, Any], ...]
    operands: Activities
    results: Activities

    def apply(self, *arguments: Any) -> list[Any]:
        params = self.primitive.get_bind_params(dict(self.params))
        results = self.primitive.bind(*arguments, **params)
        return list(results) if self.primitive.multiple_results else [results]


site_p = Primitive("site")
site_p.multiple_results = True
site_p.def_abstract_eval(lambda *_, site, outputs: outputs)


def find_foreign_primitives() -> set[Any]:
    """Those with a rule and a lowering that a user or a library has defined."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("jax.")]
    values = (x for module in modules for x in vars(module).values())
    own = {x for x in values if issubclass(type(x), Primitive)} | {native_p, libraries.error_if_p}
    found = (ad.primitive_jvps.keys() & mlir._lowerings.keys()) - own
    return {x for x in found if not libraries.is_ordinary_primitive(x)}


def get_full_name(params: dict[str, Any]) -> str:
    body = params.get("call_jaxpr")
    return body.jaxpr.debug_info.func_name if body else ""


def has_rule(primitive: Any, params: dict[str, Any], inputs: Sequence[Any]) -> bool:
    """Of a primitive that may have one."""
    if primitive in WITH_COMPLEX_RULES:
        return is_complex(inputs[0])
    return not get_full_name(params).endswith(ORDINARY_MARK)


def get_greatest(avals: Sequence[Any], activity: Activity = Activity.ACTIVE) -> Activities:
    """Whatever is not an array, such as a mutable reference, may come to hold anything."""
    return tuple(
        Activity.ACTIVE
        if not isinstance(x, ShapedArray)
        else (activity if is_inexact(x) else Activity.CONSTANT)
        for x in avals
    )


def join(first: Activities, second: Activities) -> Activities:
    return tuple(map(max, first, second))


def find_moving(site: Site, inputs: Sequence[Any]) -> list[bool] | None:
    """For which results the rule gives more than a symbolic zero. None if it raises."""
    active = [i for i, activity in enumerate(site.operands) if activity is Activity.ACTIVE]
    moving = [False] * len(site.results)
    probe = jax.custom_jvp(lambda *results: results)

    def record(results: Any, tangents: Any) -> Any:
        moving[:] = [not isinstance(tangent, SymbolicZero) for tangent in tangents]
        return results, tangents

    def differentiate(*arguments: Any) -> None:
        point = [arguments[i] for i in active]
        jax.jvp(of_some(lambda *xs: probe(*site.apply(*xs)), arguments, active), point, point)

    probe.defjvp(record, symbolic_zeros=True)
    try:
        jax.eval_shape(differentiate, *inputs)
    # The error is reported if a derivative needs that rule.
    except Exception:
        return None
    return moving


class Annotator:
    """Replaces each call with a rule by a `site_p`, where it can follow the values."""

    def __init__(self) -> None:
        self.foreign = find_foreign_primitives()
        self.with_rules = WITH_RULES | WITH_COMPLEX_RULES | self.foreign
        # Each holds its jaxpr or equation, so that the address is not used again.
        self.jaxprs: dict[tuple[int, Activities], tuple[Any, Any, Activities]] = {}
        self.moving: dict[tuple[int, tuple[bool, ...]], tuple[Any, list[bool] | None]] = {}

    def annotate(self, jaxpr: Any, arguments: Activities) -> tuple[Any, Activities]:
        """The same jaxpr if it has no such call, and the activities of its results."""
        key = id(jaxpr), arguments
        if key not in self.jaxprs:
            inner = getattr(jaxpr, "jaxpr", jaxpr)
            new, results = self.annotate_equations(inner, arguments)
            if inner is not jaxpr:
                new = jaxpr if new is inner else jaxpr.replace(jaxpr=new)
            self.jaxprs[key] = jaxpr, new, results
        return self.jaxprs[key][1:]

    def annotate_equations(self, jaxpr: Any, arguments: Activities) -> tuple[Any, Activities]:
        known = dict(zip(jaxpr.invars, arguments, strict=True))

        def read(atoms: Sequence[Any]) -> Activities:
            constant = Activity.CONSTANT
            return tuple(constant if type(x) is Literal else known.get(x, constant) for x in atoms)

        equations = []
        for equation in jaxpr.eqns:
            new, results = self.annotate_equation(equation, read(equation.invars))
            outputs = [x.aval for x in equation.outvars]
            results = tuple(map(min, results, get_greatest(outputs)))
            results = join(results, get_greatest(outputs, Activity.CONSTANT))
            known.update(zip(equation.outvars, results, strict=True))
            equations.append(new)
        is_same = all(new is old for new, old in zip(equations, jaxpr.eqns, strict=True))
        return jaxpr if is_same else jaxpr.replace(eqns=equations), read(jaxpr.outvars)

    def annotate_equation(self, equation: Any, operands: Activities) -> tuple[Any, Activities]:
        primitive, params, count = equation.primitive, equation.params, len(equation.outvars)
        inputs = [x.aval for x in equation.invars]
        is_custom = primitive in (primitives.custom_jvp_call_p, primitives.custom_vjp_call_p)
        if primitive in self.with_rules and has_rule(primitive, params, inputs):
            # JAX has yet to lower what is in such a call, and must find it there.
            is_high = any(getattr(x, "is_high", False) for x in jaxprs_in_params(params))
            if not is_high and not equation.effects:
                return self.annotate_site(equation, operands)
        elif primitive in CALLS or is_custom:
            name = CALLS.get(primitive, "call_jaxpr")
            body, results = self.annotate(params[name], operands)
            return update(equation, **{name: body}), results
        elif primitive is lax.cond_p:
            pairs = [self.annotate(x, operands[1:]) for x in params["branches"]]
            results = tuple(map(max, zip(*(x for _, x in pairs), strict=True)))
            if any(new is not old for (new, _), old in zip(pairs, params["branches"], strict=True)):
                equation = update(equation, branches=tuple(x for x, _ in pairs))
            return equation, results
        elif primitive is lax.scan_p:
            start, carried = params["num_consts"], params["num_carry"]
            body, results = self.annotate_loop(params["jaxpr"], operands, start, carried)
            return update(equation, jaxpr=body), results
        elif primitive is lax.while_p:
            start, test = params["body_nconsts"], params["cond_jaxpr"]
            operands = operands[params["cond_nconsts"] :]
            body, results = self.annotate_loop(params["body_jaxpr"], operands, start, count)
            test, _ = self.annotate(test, get_greatest(test.in_avals, Activity.CONSTANT))
            return update(equation, body_jaxpr=body, cond_jaxpr=test), results
        elif primitive in SIDE_BY_SIDE:
            return equation, operands[len(operands) - count :]
        elif primitive is primitives.stop_gradient_p or (
            primitive in PIECEWISE_CONSTANT and not jnp.iscomplexobj(inputs[0])
        ):
            operands = ()
        return equation, (max(operands, default=Activity.CONSTANT),) * count

    def annotate_loop(
        self, body: Any, operands: Activities, start: int, count: int
    ) -> tuple[Any, Activities]:
        """It carries `count` of its operands, from `start` on, as its first results."""
        carried = operands[start : start + count]
        while True:
            arguments = operands[:start] + carried + operands[start + count :]
            annotated, results = self.annotate(body, arguments)
            if join(carried, results) == carried:
                return annotated, carried + results[count:]
            carried = join(carried, results)

    def annotate_site(self, equation: Any, operands: Activities) -> tuple[Any, Activities]:
        primitive, params = equation.primitive, equation.params
        outputs = tuple(x.aval for x in equation.outvars)
        results = get_greatest(outputs, max(operands, default=Activity.CONSTANT))
        site = Site(primitive, tuple(sorted(params.items())), operands, results)
        may_lose_tangents = primitive in self.foreign or primitive is primitives.linear_solve_p
        if primitive is primitives.custom_jvp_call_p:
            may_lose_tangents = not get_full_name(params).endswith(LIBRARY_MARK)
        if may_lose_tangents and Activity.ACTIVE in results:
            key = id(equation), tuple(x is Activity.ACTIVE for x in operands)
            if key not in self.moving:
                self.moving[key] = equation, find_moving(site, [x.aval for x in equation.invars])
            if (moving := self.moving[key][1]) is None:
                # A derivative through this call is an error, so no later rule needs to allow one.
                results = get_greatest(outputs, Activity.OTHER)
            else:
                rest = max((x for x in operands if x < Activity.ACTIVE), default=Activity.CONSTANT)
                pairs = zip(results, moving, strict=True)
                results = tuple(x if moves else min(x, rest) for x, moves in pairs)
                site = Site(primitive, site.params, operands, results)
        params = {"site": site, "outputs": outputs}
        return equation.replace(primitive=site_p, params=params), results


def update(equation: Any, **changes: Any) -> Any:
    if all(equation.params[name] is value for name, value in changes.items()):
        return equation
    return equation.replace(params=equation.params | changes)
