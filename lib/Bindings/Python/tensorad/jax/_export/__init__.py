"""Exports a JAX function, through StableHLO, or a file of StableHLO."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from functools import wraps
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax._src.core import valid_jaxtype
from jax.extend import source_info_util
from jax.extend.core import jaxpr_as_fun
from jax.interpreters.mlir import LoweringParameters
from jaxlib.mlir import ir

from tensorad.export.program import ExportError, Program
from tensorad.jax._static import Static, unwrap_objects

from . import hooks
from .corrections import REPLACEMENTS
from .linking import link
from .rules.derivatives import Derivatives
from .rules.rule_results import walk
from .stablehlo import finish_module, lower_module, make_context
from .stablehlo.reading import read_module


def tracing() -> AbstractContextManager[None]:
    """The context in which to trace a function for `export_jaxpr`."""
    return hooks.exporting(REPLACEMENTS)


def explain(error: NotImplementedError, jaxpr: Any) -> ExportError:
    """JAX has no lowering for a primitive, and names it."""
    for equation in walk(jaxpr.jaxpr):
        if re.search(rf"\b{re.escape(equation.primitive.name)}'", str(error)):
            place = source_info_util.summarize(equation.source_info).rpartition(" (")[0]
            return ExportError(f"{place}: {equation.primitive.name} cannot be exported: {error}")
    return ExportError(f"JAX cannot lower the function: {error}")


def to_stablehlo(jaxpr: Any, derivatives: Derivatives, wrt: Collection[int]) -> str:
    # Rules are run at trial points, also if the caller is being traced.
    with tracing(), jax.core.eval_context():
        function = jaxpr_as_fun(derivatives.annotate(jaxpr, wrt))
        traced = jax.jit(function, keep_unused=True).trace(*jaxpr.in_avals)
        rules = tuple(derivatives.get_lowerings().items())
        parameters = LoweringParameters(override_lowering_rules=rules)
        try:
            lowered = traced.lower(lowering_platforms=("cpu",), _private_parameters=parameters)
            module = lowered.compiler_ir()
            derivatives.complete(module)
        except NotImplementedError as error:
            raise explain(error, jaxpr) from error
    if not hooks.is_exporting.value:
        hooks.numbered_calls.numbers.clear()
    return str(module.operation.get_asm(enable_debug_info=True))


def to_linalg(jaxpr: Any, derivatives: Derivatives, wrt: Collection[int]) -> str:
    text = to_stablehlo(jaxpr, derivatives, wrt)
    with make_context():
        module = ir.Module.parse(text)
        lower_module(module)
        derivatives.lower(module)
        return link(finish_module(module))


def export_jaxpr(jaxpr: Any, *, wrt: Collection[int] | None = None) -> str:
    """A module whose `@main` has the arguments and results of a closed jaxpr.

    A key is its data. `wrt` has the positions of the only arguments by which derivatives will be
    taken. That spares the tracing of rules, and a derivative by another is right or an error.
    """
    derivatives = Derivatives(covers_others=False)
    return to_linalg(jaxpr, derivatives, range(len(jaxpr.in_avals)) if wrt is None else wrt)


def to_numpy(leaf: Any) -> Any:
    array = jax.numpy.asarray(leaf)
    if jax.dtypes.issubdtype(array.dtype, jax.dtypes.prng_key):
        array = jax.random.key_data(array)
    return np.asarray(array, np.float32 if array.dtype == jax.numpy.bfloat16 else None)


def export_jax(function: Callable[..., Any], inputs: Sequence[Any]) -> Program:
    """The arguments are the arrays and numbers in `inputs`, whose first is the parameters."""
    inputs = jax.tree.map(lambda x: x if valid_jaxtype(x) else Static(x), tuple(inputs))

    @wraps(function, updated=())
    def of_arrays(*arguments: Any) -> Any:
        return function(*unwrap_objects(arguments))

    with tracing():
        jaxpr = jax.make_jaxpr(of_arrays)(*inputs)
    values = {}
    for path, leaf in jax.tree.leaves_with_path(inputs):
        name = "input" + jax.tree_util.keystr(path, simple=True, separator=".")
        while name in values:  # As for `{"a.b": x, "a": {"b": y}}`.
            name += "_"
        values[name] = to_numpy(leaf)
    count = len(jax.tree_util.tree_leaves(inputs[:1]))
    text = to_linalg(jaxpr, Derivatives(covers_others=True), range(count))
    return Program(text, values, count)


def export_stablehlo(path: Path) -> Program:
    """A file has no values for its arguments, and does not say which are parameters."""
    with make_context():
        module = read_module(Path(path))
        lower_module(module)
        return Program(finish_module(module), {}, 0)
