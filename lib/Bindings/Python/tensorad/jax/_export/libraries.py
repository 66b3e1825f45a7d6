"""What Equinox does in ways of its own, for itself and for diffrax, Optimistix and Lineax."""

import sys
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from jaxlib.mlir import ir

from .operations import create_op

# It takes whether there is an error and the number of its message, and returns its other operands.
error_if_p = Primitive("error_if")
error_if_p.multiple_results = True


def find(module: str, path: str) -> Any:
    """None if the user has not imported it, or if their version does not have it."""
    start = sys.modules.get(f"equinox.{module}")
    return reduce(lambda x, name: getattr(x, name, None), path.split("."), start)


def is_ordinary_function(custom: Any) -> bool:
    """Whether its rule only gives JAX the derivative of a `while_loop`, which TensorAD has."""
    paths = "_checkpointed_while_loop.fn_wrapped", "_stop_gradient_on_unperturbed.fn"
    return any(custom is find("internal._loop.checkpointed", path) for path in paths)


def is_ordinary_primitive(primitive: Any) -> bool:
    """Whether its rule is the derivative of its lowering, and only its batching is its own."""
    names = "select_if_vmap_p", "maybe_set_p"
    return any(primitive is find("internal._loop.common", name) for name in names)


def is_slow_to_trace(equation: Any) -> bool:
    """A primitive of trees, such as Lineax's solve, traces a whole solver each time it is bound."""
    params = equation.params
    return "flatten" in dict(params["params"] if "prim" in params else params)


def replace_error_if(custom: Any, arguments: Any) -> Any:
    """The result of a call by `equinox.error_if`, without its callbacks. None for any other."""
    if custom is not find("_errors", "_error.fn"):
        return None
    (tree, fails, index), options = sys.modules["equinox"].combine(*arguments)
    if options["on_error"] != "raise":
        return None
    leaves, structure = jax.tree.flatten(tree)
    messages = tuple(options["msgs"])
    if isinstance(index, int):
        index, messages = 0, (messages[index],)
    operands = map(jnp.asarray, (fails, index, *leaves))
    return structure.unflatten(error_if_p.bind(*operands, messages=messages))


def lower_error_if(context: Any, fails: Any, index: Any, *values: Any, messages: Any) -> Any:
    def find_passes(fails: Any, index: Any) -> list[Any]:
        return [~fails | (index != i) for i in range(len(messages))]

    inner = context.replace(primitive=None, avals_in=context.avals_in[:2], avals_out=None)
    verdicts = mlir.lower_fun(find_passes)(inner, fails, index)
    for passes, message in zip(verdicts, messages, strict=True):
        scalar = create_op("tensor.extract", [passes.type.element_type], [passes]).result
        create_op("cf.assert", [], [scalar], msg=ir.StringAttr.get(message))
    return values


error_if_p.def_abstract_eval(lambda _, __, *values, messages: values)
# JAX itself runs it only at the trial points of a rule, where an error means nothing.
mlir.register_lowering(error_if_p, lambda _, fails, index, *values, messages: values)
ad.primitive_jvps[error_if_p] = lambda point, tangents, **params: (
    error_if_p.bind(*point, **params),
    tangents[2:],
)
# Equinox has reduced the first two operands over any batch.
batching.primitive_batchers[error_if_p] = lambda operands, axes, **params: (
    error_if_p.bind(*operands, **params),
    axes[2:],
)
