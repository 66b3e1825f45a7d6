"""Checks the results that a user's rule returns beside its derivative.

Where JAX differentiates a call, these take the place of the function's, and the next order
differentiates the code that made them. The results of a `tad.custom_call` are always its callee's,
and have its rule. No structure tells whether the two agree, so they are compared at trial points.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import jaxprs_in_params

from tensorad.jax._types import is_inexact

from ..hooks import LIBRARY_MARK
from .custom_call import CustomCall, RefusalError, floats, trace

# The range of the arguments and the size of the cotangents, which a rule may clip.
TRIALS = (0.1, 0.9, 1), (-1, 1, 1), (1, 4, 1e9), (-8, 8, 1e3), (-300, 300, 1)


def walk(jaxpr: Any) -> Iterator[Any]:
    for equation in jaxpr.eqns:
        yield equation
        for inner in jaxprs_in_params(equation.params):
            yield from walk(inner)


def is_call_of(call: CustomCall, equation: Any) -> bool:
    body = equation.params.get("call_jaxpr")
    return equation.primitive is call.primitive and body.debug_info.func_name == call.full_name


def draw(random: Any, x: Any, low: float, high: float) -> Any:
    if jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key):
        return jnp.zeros(x.shape, x.dtype)
    if jnp.issubdtype(x.dtype, jnp.complexfloating):
        return (random.uniform(low, high, (*x.shape, 2)) @ [1, 1j]).astype(x.dtype)
    return (random.uniform(low, high, x.shape) if is_inexact(x) else np.ones(x.shape)).astype(
        x.dtype
    )


def differ(found: Any, nearby: Any, unit: float, epsilon: float) -> bool:
    """Whether two lists of arrays differ, where they are finite, by more than rounding explains.

    `nearby` has both at arguments that are a rounding error away.
    """
    for arrays in zip(*found, *nearby, strict=True):
        rows = np.array(arrays, np.complex128).reshape(4, -1)
        x, y, near_x, near_y = rows = rows[:, np.isfinite(rows).all(0)]
        noise = 16 * (abs(x - near_x) + abs(y - near_y))
        if np.any(abs(x - y) > noise + epsilon**0.4 * (abs(rows).max(initial=0) + unit / 100)):
            return True
    return False


def compare(call: CustomCall, by_rule: Any) -> Iterator[tuple[bool, bool]]:
    """At each trial point, whether the values differ, and whether their derivatives do."""

    def evaluate(arguments: list[Any], cotangents: list[Any]) -> Any:
        function, point = call.of_active(arguments)

        def results(*active: Any) -> Any:
            given = dict(enumerate(arguments)) | dict(zip(call.active, active, strict=True))
            return by_rule(*given.values())

        (value, pull_back), (_, rule) = jax.vjp(results, *point), jax.vjp(function, *point)
        return (function(*point), value), (rule(cotangents), pull_back(cotangents))

    compiled, random = jax.jit(evaluate), np.random.default_rng(0)
    epsilon = max(float(jnp.finfo(x.dtype).eps) for x in floats(call.inputs + call.outputs))
    # A function of f64 may compute in f32.
    epsilon = max(epsilon, float(np.finfo(np.float32).eps))
    for low, high, size in TRIALS:
        arguments = [draw(random, x, low, high) for x in call.inputs]
        cotangents = [draw(random, y, -size, size) for y in floats(call.outputs)]
        moved = [
            x * draw(random, x.real, 1 - epsilon, 1 + epsilon) if is_inexact(x) else x
            for x in arguments
        ]
        (values, slopes), near = compiled(arguments, cotangents), compiled(moved, cotangents)
        yield differ(values, near[0], 1, epsilon), differ(slopes, near[1], size, epsilon)


def check_results(call: CustomCall) -> str | None:
    """Raises if the first derivative would not be JAX's. Returns why the second would not."""
    if not call.body or call.full_name.endswith(LIBRARY_MARK):
        return None

    def by_rule(*arguments: Any) -> Any:
        function, point = call.of_active(arguments)
        if call.is_by_backward:
            return jax.vjp(function, *point)[0]
        return jax.jvp(function, point, point)[0]

    jaxpr = trace(by_rule, call.inputs).jaxpr
    calls = [equation for equation in walk(jaxpr) if is_call_of(call, equation)]
    if calls and len(jaxpr.eqns) == 1:
        return None
    found = []
    # A loop may never end at a point that its author did not expect.
    has_loop = any(x.primitive is lax.while_p for y in (jaxpr, call.body.jaxpr) for x in walk(y))
    # The rule has its own copy of an array that the function closes over, whose value is not known.
    if not has_loop and not call.num_closed_over:
        with suppress(Exception), np.errstate(all="ignore"):
            found = list(compare(call, by_rule))
    if any(values for values, _ in found):
        raise RefusalError("has a rule that returns another value than the function")
    if any(slopes for _, slopes in found) or not (found or calls):
        return "has no second derivative unless its rule calls the function for its value"
    return None
