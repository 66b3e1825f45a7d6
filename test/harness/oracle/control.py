"""Calls, branches and loops, and the other ops of `affine`."""

import math
from functools import reduce
from itertools import product

import numpy as np

from . import floats, integers
from .interpreter import NoVerdict, Undefined, handles
from .ir import affine_function
from .tensors import insert_slice

# The reductions of affine.parallel that its verifier accepts on floats and signless integers.
REDUCTIONS = {
    0: "addf",
    1: "addi",
    2: "andi",
    3: "assign",
    4: "maximumf",
    8: "minimumf",
    12: "mulf",
    13: "muli",
    14: "ori",
}
IDENTITIES = {"addf": 0.0, "mulf": 1.0, "addi": 0, "muli": 1}


# The custom rules in the table agree with the slopes of their functions.
@handles("func.call", "tad.custom_call")
def call(frame, op, *arguments):
    return frame.run.call(op.attribute("callee"), arguments)


@handles("cf.assert")
def assertion(frame, op, condition):
    if not condition:
        raise Undefined("an assertion fails")
    return []


@handles("scf.execute_region", "tad.checkpoint")
def region(frame, op):
    return frame.execute(op.regions[0])


@handles("scf.if")
def branch(frame, op, condition):
    return frame.execute(op.regions[not condition])


@handles("scf.index_switch")
def switch(frame, op, key):
    default, *arms = op.regions
    return frame.execute(dict(zip(op.integers("cases"), arms, strict=True)).get(key, default))


def loop(frame, op, counters, carried):
    for counter in counters:
        carried = frame.execute(op.regions[0], [counter, *carried])
    return list(carried)


@handles("scf.for")
def counted_loop(frame, op, low, high, step, *carried):
    read = integers.unsigned if "unsignedCmp" in op.attributes else integers.signed
    width = op.operand_types[0].width
    if step <= 0:
        raise Undefined("a step is not positive")
    counters = range(read(low, width), read(high, width), step)
    if counters and read(counters[-1] + step, width) != counters[-1] + step:
        raise Undefined("a loop's counter overflows")
    return loop(frame, op, (integers.signed(i, width) for i in counters), carried)


@handles("scf.while")
def while_loop(frame, op, *carried):
    before, after = op.regions
    while True:
        goes_on, *passed = frame.execute(before, carried)
        if not goes_on:
            return passed
        carried = frame.execute(after, passed)


@handles("scf.forall")
def forall(frame, op, *operands):
    rest, (body,) = iter(operands), op.regions
    bounds = [op.mixed(f"static{part}", rest) for part in ("LowerBound", "UpperBound", "Step")]
    starts = list(rest)
    results = dict(zip(body.arguments[-len(starts) :], starts, strict=True))
    for position in product(*map(range, *bounds)):
        frame.execute(body, [*position, *starts])
        for write in body.ops[-1].regions[0].ops:
            part, _, *where = frame.read(write.operands)
            name = write.operands[1]
            results[name] = insert_slice(frame, write, part, results[name], *where)
    return list(results.values())


@handles("scf.parallel")
def parallel(frame, op, *operands):
    (*bounds, results), (body,) = op.segments(operands), op.regions
    for position in product(*map(range, *bounds)):
        triples = zip(body.ops[-1].regions, results, frame.execute(body, position), strict=True)
        results = [frame.execute(combiner, pair)[0] for combiner, *pair in triples]
    return results


@handles("affine.apply", "affine.min", "affine.max")
def affine_index(frame, op, *operands):
    return integers.signed((max if op.name == "affine.max" else min)(op.apply("map", operands)), 64)


@handles("affine.delinearize_index")
def delinearize(frame, op, index, *basis):
    sizes = op.mixed("static_basis", iter(basis))
    if not 0 <= index < math.prod(sizes):
        raise Undefined("an index is beyond its basis")
    return list(map(int, np.unravel_index(index, sizes)))


@handles("affine.if")
def affine_branch(frame, op, *operands):
    (condition,) = op.affine("condition")
    return branch(frame, op, all(affine_function(*condition)(*operands)))


@handles("affine.for")
def affine_loop(frame, op, *operands):
    low, high, carried = op.segments(operands)
    bounds = max(op.apply("lowerBoundMap", low)), min(op.apply("upperBoundMap", high))
    return loop(frame, op, range(*bounds, op.integer("step")), carried)


def combine(kind, type, terms):
    name = f"arith.{kind}"
    if not terms and kind in IDENTITIES:
        return IDENTITIES[kind]
    if not terms or (kind == "assign" and len(terms) > 1):
        raise NoVerdict(f"a reduction by {kind} of {len(terms)} terms")
    if type.is_float:
        return reduce(lambda a, b: floats.rounded(type, floats.FUNCTIONS[name](a, b)), terms)
    return reduce(lambda a, b: integers.compute(name, (a, b), type.width, type.width), terms)


@handles("affine.parallel")
def affine_parallel(frame, op, *operands):
    (lower,) = op.affine("lowerBoundsMap")
    split = affine_function(*lower).__code__.co_argcount
    low = op.apply("lowerBoundsMap", operands[:split])
    high = op.apply("upperBoundsMap", operands[split:])
    ranges = [range(*bounds) for bounds in zip(low, high, op.integers("steps"), strict=True)]
    rows = [frame.execute(op.regions[0], position) for position in product(*ranges)]
    kinds = enumerate(zip(op.integers("reductions"), op.result_types, strict=True))
    return [combine(REDUCTIONS[kind], type, [row[i] for row in rows]) for i, (kind, type) in kinds]
