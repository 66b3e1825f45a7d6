"""One call that has a derivative rule in JAX, and that rule as `tad.custom_call` wants it."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax._src.custom_derivatives import linear_call_p
from jax.extend.core import jaxpr_as_fun, primitives
from jax.interpreters.partial_eval import dce_jaxpr

from tensorad.jax._types import conjugate, is_inexact

from ..hooks import SERIAL_MARK
from ..native import of_some
from .activity import Activities, Activity, Site, get_full_name
from .chain_rule import find_linear_uses, let_zero_win

Function = Callable[..., Sequence[Any]]
SUMS = {lax.add_p, lax.sub_p, primitives.add_jaxvals_p}
SIMPLE = SUMS | {lax.mul_p, lax.div_p, lax.neg_p, lax.broadcast_in_dim_p}


def floats(values: Sequence[Any]) -> list[Any]:
    return [x for x in values if is_inexact(x)]


def remove_dead_code(closed: Any) -> Any:
    is_used = [True] * len(closed.out_avals)
    return closed.replace(jaxpr=dce_jaxpr(closed.jaxpr, is_used, instantiate=True)[0])


def trace(function: Function, inputs: Sequence[Any]) -> Any:
    traced = jax.make_jaxpr(function)(*inputs)
    if any(isinstance(x, jax.core.Tracer) for x in traced.consts):
        raise ValueError("it closes over a traced value, which should be an argument")
    return remove_dead_code(traced)


class RefusalError(Exception):
    """Why a call has no derivative, in words that follow its name."""


def make_refusing_one(name: str, reason: str) -> Any:
    """A function whose value is 1, and whose derivative is an error."""

    def one(*_: Any) -> Any:
        return jnp.ones((), jnp.float32)

    def refuse(*_: Any) -> Any:
        raise RefusalError(reason)

    one.__name__ = one.__qualname__ = name
    refusing = jax.custom_jvp(one)
    refusing.defjvp(refuse)
    return refusing


class CustomCall:
    def __init__(self, context: Any, site: Site) -> None:
        self.context, self.site = context, site
        self.primitive, self.params = site.primitive, dict(site.params)
        self.inputs, self.outputs = list(context.avals_in), list(context.avals_out)
        self.body = self.params.get("call_jaxpr")
        self.full_name = get_full_name(self.params) or self.primitive.name
        self.name = self.full_name.partition(SERIAL_MARK)[0]
        self.is_by_backward = self.primitive is primitives.custom_vjp_call_p
        # JAX's rules do not cover the values that a function closes over.
        self.num_closed_over = self.params.get("num_consts", 0)
        if self.primitive is linear_call_p:
            self.num_closed_over = self.params["num_callee_consts"] + self.params["num_res"]
        self.active: list[int] = []
        """The operands that the rules are for."""
        self.rules: dict[str, Any] = {}

    def find_operands(self, least: Activity) -> list[int]:
        """Those that a rule can cover, and that have at least this activity."""
        operands = enumerate(self.site.operands)
        return [i for i, activity in operands if activity >= least and i >= self.num_closed_over]

    def of_active(self, arguments: Sequence[Any]) -> tuple[Function, list[Any]]:
        """The float results as a function of the active arguments, and those arguments."""
        function = of_some(lambda *xs: floats(self.site.apply(*xs)), arguments, self.active)
        return function, [arguments[i] for i in self.active]

    def jvp(self, *values: Any) -> Any:
        function, point = self.of_active(values[: len(self.inputs)])
        positions = [i for i, x in enumerate(self.inputs) if is_inexact(x)]
        given = dict(zip(positions, values[-len(positions) :], strict=True))
        tangents = [given[i] for i in self.active]
        if not self.is_by_backward:
            return jax.jvp(function, point, tangents)[1]
        results, pull_back = jax.vjp(function, *point)
        return jax.linear_transpose(pull_back, results)(tuple(tangents))[0]

    def backward(self, *values: Any) -> list[Any]:
        """TensorAD's cotangents are the conjugates of JAX's."""
        arguments, cotangents = values[: len(self.inputs)], values[len(self.inputs) :]
        function, point = self.of_active(arguments)
        gradients = jax.vjp(function, *point)[1](list(map(conjugate, cotangents)))
        found = dict(zip(self.active, map(conjugate, gradients), strict=True))
        return [found.get(i, jnp.zeros_like(x)) for i, x in enumerate(arguments) if is_inexact(x)]

    def get_signature(self, role: str) -> tuple[list[Any], list[Any]]:
        """The rule's arguments: those that it is not linear in, and the tangents or cotangents."""
        x, y = self.inputs, self.outputs
        return (x + y, floats(x)) if role == "jvp" else (x, floats(y))

    def mark_linear(self, role: str) -> list[bool]:
        primals, linear = self.get_signature(role)
        return [False] * len(primals) + [True] * len(linear)

    def get_activities(self, role: str) -> Activities:
        """Of the rule's arguments, for the next order."""
        primals = self.site.operands + self.site.results * (role == "jvp")
        return primals + (Activity.ACTIVE,) * len(self.get_signature(role)[1])

    def trace_rule(self, role: str) -> Any:
        primals, linear = self.get_signature(role)
        return trace(self.jvp if role == "jvp" else self.backward, primals + linear)

    def trace_rules(self, active: list[int]) -> None:
        """JAX's rule, and its transpose unless TensorAD is sure to find that."""
        own, other = ("backward", "jvp") if self.is_by_backward else ("jvp", "backward")
        self.active = active
        self.rules = {own: self.trace_rule(own)}
        uses = list(find_linear_uses(self.rules[own].jaxpr, self.mark_linear(own)))
        is_simple = all(primitive in SIMPLE for primitive, _ in uses)
        # JAX would transpose a rule that adds a constant as if it did not.
        is_affine = any(primitive in SUMS and not all(marks) for primitive, marks in uses)
        if not (self.is_by_backward if is_affine else is_simple):
            # If JAX cannot transpose it either, TensorAD reports that in the mode that needs it.
            with suppress(Exception):
                self.rules[other] = self.trace_rule(other)

    def finish_rule(self, role: str, second_order_refusal: str | None) -> Any:
        rule = self.rules[role]

        def with_refusal(*values: Any) -> list[Any]:
            assert second_order_refusal
            results = jaxpr_as_fun(self.rules[role])(*values)
            one = make_refusing_one(self.name, second_order_refusal)(*self.of_active(values)[1])
            return [y * one.astype(y.dtype) for y in results]

        if second_order_refusal:
            rule = trace(with_refusal, rule.in_avals)
        return rule.replace(jaxpr=let_zero_win(rule.jaxpr, self.mark_linear(role)))

    def get_kind(self) -> Hashable:
        """Calls of one kind, and with one `text`, have the same derivatives of every order."""
        signature = tuple((x.shape, x.dtype) for x in self.inputs), self.site.operands
        if not self.body:
            return self.primitive, signature, self.site.params
        return (self.full_name, signature) if SERIAL_MARK in self.full_name else self

    @cached_property
    def text(self) -> list[str]:
        """One function may have been batched in several ways, or have lost some of its results."""
        return [str(self.body), *map(str, self.rules.values())]
