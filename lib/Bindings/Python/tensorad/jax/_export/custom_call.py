"""One call that has a derivative rule in JAX, and that rule as `tad.custom_call` wants it."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax._src.custom_derivatives import linear_call_p
from jax.extend.core import primitives
from jax.interpreters.partial_eval import dce_jaxpr

from .chain_rule import find_linear_uses, is_float, let_zero_win
from .hooks import SERIAL_MARK

Function = Callable[..., Sequence[Any]]
SUMS = {lax.add_p, lax.sub_p, primitives.add_jaxvals_p}
SIMPLE = SUMS | {lax.mul_p, lax.div_p, lax.neg_p, lax.broadcast_in_dim_p}


def floats(values: Sequence[Any]) -> list[Any]:
    return [x for x in values if is_float(x)]


def trace(function: Function, inputs: Sequence[Any]) -> Any:
    traced = jax.make_jaxpr(function)(*inputs)
    if any(isinstance(x, jax.core.Tracer) for x in traced.consts):
        raise ValueError("it closes over a traced value, which should be an argument")
    is_used = [True] * len(traced.out_avals)
    return traced.replace(jaxpr=dce_jaxpr(traced.jaxpr, is_used, instantiate=True)[0])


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
    def __init__(self, context: Any, params: dict[str, Any]) -> None:
        self.context, self.params, self.primitive = context, params, context.primitive
        self.inputs, self.outputs = list(context.avals_in), list(context.avals_out)
        self.body = params.get("call_jaxpr")
        self.full_name = self.body.jaxpr.debug_info.func_name if self.body else self.primitive.name
        self.name = self.full_name.partition(SERIAL_MARK)[0]
        # JAX's rules do not cover the values that a function closes over, nor polygamma's order.
        first = 1 if self.primitive is lax.polygamma_p else params.get("num_consts", 0)
        if self.primitive is linear_call_p:
            first = params["num_callee_consts"] + params["num_res"]
        self.active = [i for i, x in enumerate(self.inputs) if is_float(x) and i >= first]
        self.is_by_backward = self.primitive is primitives.custom_vjp_call_p
        self.second_order_refusal: str | None = None

    def of_active(self, arguments: Sequence[Any]) -> tuple[Function, list[Any]]:
        """The float results as a function of the active arguments, and those arguments."""

        def function(*active: Any) -> list[Any]:
            given = dict(enumerate(arguments)) | dict(zip(self.active, active, strict=True))
            params = self.primitive.get_bind_params(self.params)
            results = self.primitive.bind(*given.values(), **params)
            return floats(results if self.primitive.multiple_results else [results])

        return function, [arguments[i] for i in self.active]

    def jvp(self, *values: Any) -> Any:
        function, point = self.of_active(values[: len(self.inputs)])
        positions = [i for i, x in enumerate(self.inputs) if is_float(x)]
        given = dict(zip(positions, values[-len(positions) :], strict=True))
        tangents = [given[i] for i in self.active]
        if not self.is_by_backward:
            return jax.jvp(function, point, tangents)[1]
        results, pull_back = jax.vjp(function, *point)
        return jax.linear_transpose(pull_back, results)(tuple(tangents))[0]

    def backward(self, *values: Any) -> list[Any]:
        arguments, cotangents = values[: len(self.inputs)], list(values[len(self.inputs) :])
        function, point = self.of_active(arguments)
        found = dict(zip(self.active, jax.vjp(function, *point)[1](cotangents), strict=True))
        return [found.get(i, jnp.zeros_like(x)) for i, x in enumerate(arguments) if is_float(x)]

    def trace_rule(self, role: str) -> tuple[Any, list[bool]]:
        """The rule, and which of its arguments are tangents or cotangents."""
        x, y = self.inputs, self.outputs
        primals, linear = (x + y, floats(x)) if role == "jvp" else (x, floats(y))

        def apply(*values: Any) -> Sequence[Any]:
            results: Sequence[Any] = (self.jvp if role == "jvp" else self.backward)(*values)
            if not self.second_order_refusal:
                return results
            one = make_refusing_one(self.name, self.second_order_refusal)(
                *self.of_active(values)[1]
            )
            return [result * one.astype(result.dtype) for result in results]

        rule = trace(apply, primals + linear)
        return rule, [False] * len(primals) + [True] * len(linear)

    def trace_rules(self) -> dict[str, Any]:
        """JAX's rule, and its transpose unless TensorAD is sure to find that."""
        own, other = ("backward", "jvp") if self.is_by_backward else ("jvp", "backward")
        rule, is_linear = self.trace_rule(own)
        rules = {own: (rule, is_linear)}
        uses = list(find_linear_uses(rule.jaxpr, is_linear))
        is_simple = all(primitive in SIMPLE for primitive, _ in uses)
        # JAX would transpose a rule that adds a constant as if it did not.
        is_affine = any(primitive in SUMS and not all(marks) for primitive, marks in uses)
        if not (self.is_by_backward if is_affine else is_simple):
            # If JAX cannot transpose it either, TensorAD reports that in the mode that needs it.
            with suppress(Exception):
                rules[other] = self.trace_rule(other)
        return {
            role: rule.replace(jaxpr=let_zero_win(rule.jaxpr, is_linear))
            for role, (rule, is_linear) in rules.items()
        }

    def identify(self, rules: dict[str, Any]) -> Hashable:
        """Calls with one identity have the same derivatives of every order."""
        types = tuple((x.shape, x.dtype) for x in self.inputs)
        if not self.body:
            return self.primitive, types, tuple(sorted(self.params.items()))
        if SERIAL_MARK not in self.full_name:
            return self
        # One function may have been batched in several ways, or have lost some of its results.
        return self.full_name, types, str(self.body), *map(str, rules.values())
