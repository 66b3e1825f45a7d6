"""Branches, loops and checks."""

from collections.abc import Callable, Sequence

from tensorad import _ir as ir

from .builder import emit, join, join_types, quote, region, terminate
from .types import Size, Type, i1, index
from .values import Value

Body = Callable[..., Sequence[Value]]


def check(condition: Value | bool, message: str) -> None:
    """Ends the call with an error at run time, unless the condition holds for every element."""
    if condition is True:
        return
    condition = ir.cast(condition, i1)
    if condition.is_tensor:
        condition = ir.extract(ir.reduce_min(condition, range(condition.rank)))
    emit(f"cf.assert {condition}, {quote(message)}")


def conform(values: Sequence[Value], types: Sequence[Type]) -> list[Value]:
    """Casts tensors whose types differ from `types` in which sizes are static."""
    return [
        x if str(x.type) == str(type) else ir.op(f"tensor.cast {x} : {x.type} to {type}", type)
        for x, type in zip(values, types, strict=True)
    ]


def if_else(
    condition: Value, then: Body, otherwise: Body, results: Sequence[Type] | None = None
) -> list[Value]:
    """`results` are by default the types of what `then` gives."""
    with region() as first:
        values = then()
        if results is None:
            results = [x.type.forget_sizes() for x in values]
        terminate("scf.yield", conform(values, results))
    with region() as second:
        terminate("scf.yield", conform(otherwise(), results))
    return emit(f"scf.if {condition} -> ({join(results)}) {first} else {second}", *results)


def format_initial(arguments: Sequence[Value], initial: Sequence[Value]) -> str:
    return join(f"{a} = {b}" for a, b in zip(arguments, initial, strict=True))


def for_loop(count: Size, initial: Sequence[Value], body: Body) -> list[Value]:
    """`body` takes the trip's number and the carried values, which keep their shapes."""
    types = [x.type for x in initial]
    start, end, step = (ir.cast(n, index) for n in (0, count, 1))
    with region(index, *types) as block:
        terminate("scf.yield", conform(body(*block.arguments), types))
    trip, *carried = block.arguments
    text = f"scf.for {trip} = {start} to {end} step {step}"
    text += f" iter_args({format_initial(carried, initial)}) -> ({join(types)}) {block.body}"
    return emit(text, *types)


def while_loop(initial: Sequence[Value], goes_on: Callable[..., Value], body: Body) -> list[Value]:
    """Both functions take the carried values, which keep their shapes."""
    types = [x.type for x in initial]
    with region(*types) as before:
        terminate(f"scf.condition({goes_on(*before.arguments)})", before.arguments)
    with region(*types) as after:
        terminate("scf.yield", conform(body(*after.arguments), types))
    text = f"scf.while ({format_initial(before.arguments, initial)})"
    return emit(
        f"{text} : ({join_types(initial)}) -> ({join(types)}) {before.body} do {after}", *types
    )
