"""StableHLO's loops and branches as `scf`. Its lowering to linalg leaves them as they are."""

from collections.abc import Sequence
from typing import Any

from jaxlib.mlir import ir

from .matching import find_ops, get_case, get_terminator, match, match_splat, replace


def create(name: str, result: Any, *operands: Any, **attributes: Any) -> Any:
    return ir.Operation.create(name, [result], operands, attributes).result


def create_index(number: int) -> Any:
    index = ir.IndexType.get()
    return create("arith.constant", index, value=ir.IntegerAttr.get(index, number))


def read_scalar(tensor: Any) -> Any:
    return create("tensor.extract", tensor.type.element_type, tensor)


def move_body(block: Any, region: Any, terminator: str, extra: Sequence[Any] = ()) -> None:
    old = get_terminator(block)
    with ir.InsertionPoint(old):
        ir.Operation.create(terminator, [], list(extra or old.operands))
    old.erase()
    block.append_to(region)


def match_integer(value: Any) -> int | None:
    return match_splat(value) if isinstance(value.type.element_type, ir.IntegerType) else None


def mark_if_counted(loop: Any) -> None:
    """Finds what `lax.scan` writes: a counter that goes from 0 to a constant in steps of 1."""
    test, body = (region.blocks[0] for region in loop.regions)
    compare = match(get_terminator(test).operands[0], "stablehlo.compare")
    if not compare or get_case(compare, "comparison_direction") != "LT":
        return
    counter, trips = compare.operands[0], match_integer(compare.operands[1])
    if (
        trips is None
        or counter not in list(test.arguments)
        or not counter.type.element_type.is_signless
    ):
        return
    position = list(test.arguments).index(counter)
    add = match(get_terminator(body).operands[position], "stablehlo.add")
    if (
        add
        and add.operands[0] == body.arguments[position]
        and match_integer(add.operands[1]) == 1
        and match_integer(loop.operands[position]) == 0
    ):
        loop.attributes["counted"] = ir.DenseI64ArrayAttr.get([position, trips])


def prepare(module: Any) -> None:
    """What is easier to see before the lowering to linalg."""
    for loop in find_ops(module, "stablehlo.while"):
        mark_if_counted(loop)
        # JAX carries whatever a loop reads, and reverse mode would store it on each trip.
        test, body = (region.blocks[0] for region in loop.regions)
        for i, init in enumerate(loop.operands):
            if get_terminator(body).operands[i] == body.arguments[i]:
                for carried in (test.arguments[i], body.arguments[i], loop.results[i]):
                    carried.replace_all_uses_with(init)


def lower_counted_loop(loop: Any, types: list[Any]) -> Any:
    position, trips = loop.attributes["counted"]
    bounds = [create_index(number) for number in (0, trips, 1)]
    counted = ir.Operation.create("scf.for", types, [*bounds, *loop.operands], regions=1)
    old = loop.regions[1].blocks[0]
    body = counted.regions[0].blocks.append(ir.IndexType.get(), *types)
    trip, *carried = body.arguments
    with ir.InsertionPoint(body):
        counter = create("arith.index_cast", types[position].element_type, trip)
        carried[position] = create("tensor.from_elements", types[position], counter)
        for argument, value in zip(old.arguments, carried, strict=True):
            argument.replace_all_uses_with(value)
        *ops, last = old.operations
        for op in ops:
            body.append(op)
        ir.Operation.create("scf.yield", [], list(last.operands))
    return counted


def lower_loop(loop: Any, types: list[Any]) -> Any:
    general = ir.Operation.create("scf.while", types, list(loop.operands), regions=2)
    test, body = (region.blocks[0] for region in loop.regions)
    with ir.InsertionPoint(get_terminator(test)):
        goes_on = read_scalar(get_terminator(test).operands[0])
    move_body(test, general.regions[0], "scf.condition", [goes_on, *test.arguments])
    move_body(body, general.regions[1], "scf.yield")
    return general


def lower_case(case: Any, types: list[Any]) -> Any:
    """Its last branch is also the one for an index out of range."""
    *branches, last = (region.blocks[0] for region in case.regions)
    index = create("arith.index_cast", ir.IndexType.get(), read_scalar(case.operands[0]))
    labels = {"cases": ir.DenseI64ArrayAttr.get(list(range(len(branches))))}
    count = len(branches) + 1
    switch = ir.Operation.create("scf.index_switch", types, [index], labels, regions=count)
    for block, region in zip([last, *branches], switch.regions, strict=True):
        move_body(block, region, "scf.yield")
    return switch


def lower_if(branch: Any, types: list[Any]) -> Any:
    lowered = ir.Operation.create("scf.if", types, [read_scalar(branch.operands[0])], regions=2)
    for old, new in zip(branch.regions, lowered.regions, strict=True):
        move_body(old.blocks[0], new, "scf.yield")
    return lowered


def lower(module: Any) -> None:
    for op in find_ops(module, "stablehlo.while", "stablehlo.case", "stablehlo.if"):
        types = [result.type for result in op.results]
        with ir.InsertionPoint(op), op.location:
            if op.name == "stablehlo.case":
                lowered = lower_case(op, types)
            elif op.name == "stablehlo.if":
                lowered = lower_if(op, types)
            elif "counted" in op.attributes:
                lowered = lower_counted_loop(op, types)
            else:
                lowered = lower_loop(op, types)
        replace(op, lowered.results)
