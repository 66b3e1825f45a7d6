"""Leaves to XLA what depends only on a function's data, such as `gammaln(counts + 1)`.

Arrays that a function closes over are arguments of its computation, which would do that work on
each call. XLA knows them as constants, and does it once.
"""

from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, Var
from jax.interpreters.partial_eval import dce_jaxpr_consts


def find_data_sizes(traced: Any) -> dict[Any, int]:
    """For each constant variable, the size of the largest array that it is computed from."""
    sizes = {
        variable: variable.aval.size
        for variable, x in zip(traced.jaxpr.constvars, traced.consts, strict=True)
        if not isinstance(x, jax.core.Tracer)
    }
    for equation in traced.jaxpr.eqns:
        operands = [x for x in equation.invars if isinstance(x, Var)]
        if not equation.effects and all(x in sizes for x in operands):
            largest = max((sizes[x] for x in operands), default=0)
            sizes.update(dict.fromkeys(equation.outvars, largest))
    return sizes


def hoist_constants(traced: Any) -> Any:
    """An equivalent closed jaxpr. Its new constants are computed in the current trace."""
    jaxpr, sizes = traced.jaxpr, find_data_sizes(traced)
    needed = {x for x in jaxpr.outvars if isinstance(x, Var)}
    inside, hoisted = [], []
    for equation in reversed(jaxpr.eqns):
        results = [x for x in equation.outvars if x in needed]
        # Not a broadcast, which costs less to compute than to read.
        if results and all(0 < x.aval.size <= sizes.get(x, 0) for x in results):
            hoisted += results
        elif results or equation.effects:
            inside.append(equation)
            needed.update(x for x in equation.invars if isinstance(x, Var))

    names = jaxpr.debug_info.with_unknown_names()
    constant = [x for x in jaxpr.eqns if x.outvars and x.outvars[0] in sizes]
    outside = jaxpr.replace(
        invars=[], outvars=hoisted, eqns=constant, effects=set(), debug_info=names
    )
    outside, is_read, _ = dce_jaxpr_consts(outside, [True] * len(hoisted))
    data = [x for x, mark in zip(traced.consts, is_read, strict=True) if mark]
    values = dict(zip(jaxpr.constvars, traced.consts, strict=True))
    values.update(zip(hoisted, jax.core.eval_jaxpr(outside, data), strict=True))
    kept = [x for x in values if x in needed]
    jaxpr = jaxpr.replace(constvars=kept, eqns=inside[::-1], debug_info=names)
    return ClosedJaxpr(jaxpr, [values[x] for x in kept])
