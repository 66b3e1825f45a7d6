"""Branches, loops and checkpoints."""

from collections.abc import Sequence
from typing import Any

from torch.fx import GraphModule

from tensorad import _ir as ir
from tensorad.torch._lowering.graph import Call

Values = Sequence[ir.Value]


def to_condition(x: ir.Value) -> ir.Value:
    return ir.cast(ir.extract(x, [0] * x.rank), ir.i1)


def checkpoint(call: Call, body: GraphModule, captured: Sequence[Any]) -> list[Any]:
    """The results of `body`, which reverse mode computes again."""
    with ir.region() as block:
        results = call.inline(body, captured)
        values = [x for x in results if isinstance(x, ir.Value)]
        ir.emit(f"tad.yield {ir.join(values)} : {ir.join_types(values)}" if values else "tad.yield")
    types = [x.type.forget_sizes() for x in values]
    arrow = f" -> {ir.join(types)}" if types else ""
    outside = iter(ir.emit(f"tad.checkpoint{arrow} {block}", *types))
    return [next(outside) if isinstance(x, ir.Value) else x for x in results]


def cond(
    call: Call, condition: ir.Value, then: GraphModule, otherwise: GraphModule, captured: Any
) -> Values:
    return ir.if_else(
        to_condition(condition),
        lambda: call.inline(then, captured),
        lambda: call.inline(otherwise, captured),
    )


def while_loop(
    call: Call, goes_on: GraphModule, body: GraphModule, initial: Values, captured: Any
) -> Values:
    """Both subgraphs take the carried tensors."""
    return ir.while_loop(
        initial,
        lambda *carried: to_condition(*call.inline(goes_on, [*carried, *captured])),
        lambda *carried: call.inline(body, [*carried, *captured]),
    )


def scan(
    call: Call, body: GraphModule, initial: Values, sequences: Values, captured: Any
) -> Values:
    """`body` takes the carried tensors and a row of each sequence, and gives those and rows."""
    count = len(initial)
    stacks = [
        ir.full(call.get_shape(i), 0, call.get_element(i)) for i in range(count, len(call.fake))
    ]

    def step(trip: ir.Value, *carried: ir.Value) -> list[ir.Value]:
        rows = [ir.reshape(ir.narrow(x, 0, trip, 1), x.shape[1:]) for x in sequences]
        results = call.inline(body, [*carried[:count], *rows, *captured])
        for i, (row, stack) in enumerate(zip(results[count:], carried[count:], strict=True)):
            part = ir.reshape(row, (1, *row.shape))
            results[count + i] = ir.insert_slice(part, stack, [trip, *[0] * row.rank])
        return results

    return ir.for_loop(sequences[0].shape[0], [*initial, *stacks], step)
