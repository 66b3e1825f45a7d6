"""Exports a JAX function through StableHLO."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from typing import Any

import jax
import numpy as np
from jax.extend.core import jaxpr_as_fun
from jax.interpreters.mlir import LoweringParameters, make_ir_context
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo

from tensorad.export.program import Program
from tensorad.export.rewriting import replace

from . import algebra, chain_rule, control_flow, hooks, indexing
from .corrections import REPLACEMENTS
from .derivatives import Derivatives, use_math_ops
from .matching import find_ops
from .sharding import refuse_foreign, remove_sharding

TO_LINALG = "builtin.module(func.func(chlo-legalize-to-stablehlo),stablehlo-legalize-to-linalg)"


def to_numpy(leaf: Any) -> Any:
    array = jax.numpy.asarray(leaf)
    if jax.dtypes.issubdtype(array.dtype, jax.dtypes.prng_key):
        array = jax.random.key_data(array)
    return np.asarray(array, np.float32 if array.dtype == jax.numpy.bfloat16 else None)


def remove_trivial_ops(module: Any) -> None:
    """A barrier and a reduction over no axis have no lowering, and empty tensors bad ones."""
    for op in find_ops(module, "stablehlo.optimization_barrier"):
        replace(op, list(op.operands))
    for op in find_ops(module, "stablehlo.reduce"):
        if len(op.attributes["dimensions"]) == 0:
            replace(op, list(op.operands)[: len(op.results)])
    for op in find_ops(module, "stablehlo.slice"):
        if 0 in op.result.type.shape:
            with ir.InsertionPoint(op), op.location:
                # The bindings cannot hold an attribute of complex elements.
                real = ir.RankedTensorType.get(op.result.type.shape, ir.F32Type.get())
                nothing = stablehlo.constant(ir.Attribute.parse(f"dense<> : {real}"))
                nothing = stablehlo.convert(op.result.type, nothing)
            replace(op, [nothing])
    for op in find_ops(module, "stablehlo.pad"):
        if 0 in op.operands[0].type.shape:
            with ir.InsertionPoint(op), op.location:
                replace(op, [stablehlo.broadcast_in_dim(op.result.type, op.operands[1], [])])


def tracing() -> AbstractContextManager[None]:
    """The context in which to trace a function for `export_jaxpr`."""
    return hooks.exporting(REPLACEMENTS)


def export_jaxpr(
    jaxpr: Any, *, wrt: Collection[int] | None = None, order: int | None = None
) -> str:
    """A module whose `@main` has the arguments and results of a closed jaxpr.

    A key is its data. `wrt` has the positions of the only arguments by which derivatives will be
    taken, and `order` is their highest order. Both spare the tracing of rules, and a derivative
    beyond them is right or an error.
    """
    derivatives = Derivatives(algebra.get_rules() | chain_rule.get_rules() | indexing.get_rules())
    with tracing():
        traced = jax.jit(jaxpr_as_fun(jaxpr), keep_unused=True).trace(*jaxpr.in_avals)
        rules = tuple(derivatives.get_rules().items())
        parameters = LoweringParameters(override_lowering_rules=rules)
        lowered = traced.lower(_private_parameters=parameters).compiler_ir()
        derivatives.complete(lowered)

    stablehlo.register_stablehlo_passes()
    with make_ir_context() as context:
        context.allow_unregistered_dialects = True
        module = ir.Module.parse(str(lowered))
        remove_sharding(module)
        remove_trivial_ops(module)
        use_math_ops(module)
        control_flow.prepare(module)
        passmanager.PassManager.parse(TO_LINALG).run(module.operation)
        control_flow.lower(module)
        derivatives.lower(module)
        text = str(module)
    refuse_foreign(text)
    return text


def export_jax(function: Callable[..., Any], inputs: Sequence[Any]) -> Program:
    """The arguments are the leaves of `inputs`, whose first is the parameters as for `jax.grad`."""
    with tracing():
        jaxpr = jax.make_jaxpr(function)(*inputs)
    values = {
        "input" + jax.tree_util.keystr(path, simple=True, separator="."): to_numpy(leaf)
        for path, leaf in jax.tree_util.tree_leaves_with_path(tuple(inputs))
    }
    return Program(export_jaxpr(jaxpr), values, len(jax.tree_util.tree_leaves(inputs[0])))
