"""Replaces an op by the call of a function that is written with `jax.numpy`.

A lowering takes an op, and returns such a function of its operands, or None to leave the op:

    @lowers("stablehlo.cholesky")
    def lower_cholesky(op):
        return Expansion(cholesky, lower=op.attributes["lower"].value)
"""

from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from typing import Any

import jax
from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func

from tensorad.jax._types import DTYPES

from ..operations import create, create_op
from .matching import find_ops, match, replace, walk

REGION_PLACEHOLDER = "tensorad.region"


class Expansion:
    def __init__(self, function: Callable[..., Any], **options: Hashable) -> None:
        self.function, self.options = function, tuple(options.items())


Lowering = Callable[[Any], Expansion | None]
LOWERINGS: dict[str, Lowering] = {}


def lowers(*names: str) -> Callable[[Lowering], Lowering]:
    """The name of a `stablehlo.custom_call` is `@` and its target."""

    def register(lowering: Lowering) -> Lowering:
        LOWERINGS.update(dict.fromkeys(names, lowering))
        return lowering

    return register


def get_kind(op: Any) -> str:
    if op.name == "stablehlo.custom_call":
        return f"@{op.attributes['call_target_name'].value}"
    return str(op.name)


def to_aval(value: Any) -> Any:
    """None unless it is a tensor of static shape, of a type that TensorAD computes with."""
    tensor = value.type
    if not isinstance(tensor, ir.RankedTensorType) or not tensor.has_static_shape:
        return None
    dtype = DTYPES.get(str(tensor.element_type))
    return None if dtype is None else jax.ShapeDtypeStruct(tuple(tensor.shape), dtype)


def apply_region(*arguments: Any, dtype: Any) -> Any:
    """Maps the region of the op that is being expanded over arrays of one shape."""
    result = jax.ShapeDtypeStruct(arguments[0].shape, dtype)
    return create(REGION_PLACEHOLDER, arguments, [result])[0]


def find_captures(op: Any) -> list[tuple[Any, int]]:
    """The operands of ops in the regions of `op` that come from outside it."""
    *nested, _ = ops = walk(op)
    inside = {x for inner in nested for x in inner.results}
    inside |= {x for inner in ops for r in inner.regions for b in r.blocks for x in b.arguments}
    return [(y, i) for y in nested for i, x in enumerate(y.operands) if x not in inside]


def fill_placeholder(placeholder: Any, op: Any) -> None:
    with ir.InsertionPoint(placeholder), op.location:
        copy = op.clone().operation
        for user, i in find_captures(copy):
            user.operands[i] = (
                user.operands[i].owner.operation.clone(ir.InsertionPoint(user)).result
            )
        dimensions = ir.DenseI64ArrayAttr.get(list(range(placeholder.result.type.rank)))
        types, operands = [placeholder.result.type], list(placeholder.operands)
        attributes = {"dimensions": dimensions}
        mapped = ir.Operation.create("stablehlo.map", types, operands, attributes, regions=1)
    copy.regions[0].blocks[0].append_to(mapped.regions[0])
    copy.erase()
    replace(placeholder, mapped.results)


@lru_cache(maxsize=256)
def to_stablehlo(function: Callable[..., Any], options: Any, avals: tuple[Any, ...]) -> str:
    # The user's settings are not for this code, and a file may have 64 bits whatever they are.
    with (
        jax.enable_x64(True),
        jax.numpy_rank_promotion("allow"),
        jax.numpy_dtype_promotion("standard"),
    ):
        traced = jax.jit(partial(function, **dict(options)), keep_unused=True).trace(*avals)
        return str(traced.lower(lowering_platforms=("cpu",)).compiler_ir())


class Expander:
    def __init__(self, module: Any) -> None:
        self.module, self.symbols = module, ir.SymbolTable(module.operation)
        self.functions: dict[Hashable, str] = {}
        self.pending = walk(module)[::-1]

    def add_function(self, op: Any, expansion: Expansion, avals: tuple[Any, ...]) -> str:
        key = expansion.function, expansion.options, avals
        if key in self.functions:
            return self.functions[key]
        part, count = ir.Module.parse(to_stablehlo(*key)), len(self.module.body.operations)
        name: str = mlir.merge_mlir_modules(
            self.module, expansion.function.__name__, part, self.symbols
        )
        added = list(self.module.body.operations)[count:]
        placeholders = [x for y in added for x in find_ops(y, REGION_PLACEHOLDER)]
        for placeholder in placeholders:
            fill_placeholder(placeholder, op)
        if not placeholders:
            self.functions[key] = name
        self.pending += [x for y in added for x in walk(y)][::-1]
        return name

    def expand(self, op: Any, lowering: Lowering) -> None:
        avals = tuple(map(to_aval, op.operands))
        if any(x is None for x in (*avals, *map(to_aval, op.results))):
            return
        if not all(match(y.operands[i], "stablehlo.constant") for y, i in find_captures(op)):
            return
        if expansion := lowering(op):
            name = self.add_function(op, expansion, avals)
            with ir.InsertionPoint(op), op.location:
                call = func.CallOp([y.type for y in op.results], name, list(op.operands))
            replace(op, call.results)

    def run(self) -> None:
        while self.pending:
            op = self.pending.pop()
            if lowering := LOWERINGS.get(get_kind(op)):
                self.expand(op, lowering)


def rename(op: Any, name: str, operands: Any = None, **attributes: Any) -> None:
    """Replaces `op` by one with the same types of results, and by default the same operands."""
    operands = op.operands if operands is None else operands
    with ir.InsertionPoint(op), op.location:
        new = create_op(name, [y.type for y in op.results], operands, **attributes)
    replace(op, new.results)
