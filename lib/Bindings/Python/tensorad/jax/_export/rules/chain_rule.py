"""Turns the products of a traced rule into `tad.chain_mul`, so that zero wins in them too."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import jax.numpy as jnp
from jax import lax
from jax.extend.core import Primitive, Var, primitives
from jax.interpreters.mlir import lower_fun

from tensorad.jax._types import is_inexact

from ..operations import create_op

chain_mul_p, chain_div_p = Primitive("chain_mul"), Primitive("chain_div")


def find_linear(jaxpr: Any, is_linear: Sequence[bool]) -> Collection[Any]:
    """The floats that are computed from the arguments for which `is_linear` holds."""
    linear = {x for x, holds in zip(jaxpr.invars, is_linear, strict=True) if holds}
    for equation in jaxpr.eqns:
        if any(mark_operands(equation, linear)):
            linear.update(x for x in equation.outvars if is_inexact(x.aval))
    return linear


def mark_operands(equation: Any, linear: Collection[Any]) -> list[bool]:
    return [isinstance(x, Var) and x in linear for x in equation.invars]


def find_linear_uses(jaxpr: Any, is_linear: Sequence[bool]) -> Iterator[tuple[Any, list[bool]]]:
    """Each primitive that is applied to a tangent, with which of its operands are."""
    linear = find_linear(jaxpr, is_linear)
    for equation in jaxpr.eqns:
        marks = mark_operands(equation, linear)
        if any(marks) and equation.primitive is primitives.jit_p:
            yield from find_linear_uses(equation.params["jaxpr"].jaxpr, marks)
        elif any(marks):
            yield equation.primitive, marks


def let_zero_win(jaxpr: Any, is_linear: Sequence[bool]) -> Any:
    """`is_linear` tells which arguments are tangents or cotangents."""
    linear = find_linear(jaxpr, is_linear)

    def rewrite(equation: Any) -> Any:
        marks = mark_operands(equation, linear)
        if not any(marks):
            return equation
        if equation.primitive is primitives.jit_p:
            callee = equation.params["jaxpr"]
            callee = callee.replace(jaxpr=let_zero_win(callee.jaxpr, marks))
            return equation.replace(params=equation.params | {"jaxpr": callee})
        if len({x.aval.dtype for x in (*equation.invars, *equation.outvars)}) > 1:
            return equation
        if equation.primitive is lax.mul_p and not all(marks):
            return equation.replace(primitive=chain_mul_p, params={})
        if equation.primitive is lax.div_p and not marks[1]:
            return equation.replace(primitive=chain_div_p, params={})
        return equation

    return jaxpr.replace(eqns=[rewrite(equation) for equation in jaxpr.eqns])


def create_product(factors: Sequence[Any]) -> Any:
    return create_op("tad.chain_mul", [factors[0].type], factors).results


def lower_chain_mul(context: Any, *operands: Any) -> Any:
    return create_product(lower_fun(jnp.broadcast_arrays)(context, *operands))


def lower_chain_div(context: Any, *operands: Any) -> Any:
    return create_product(
        lower_fun(lambda x, y: jnp.broadcast_arrays(x, 1 / y))(context, *operands)
    )


LOWERINGS = {chain_mul_p: lower_chain_mul, chain_div_p: lower_chain_div}
