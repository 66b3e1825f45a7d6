"""Random branches, loops, calls and levels."""

from harness.fuzz.integers import Integers
from harness.fuzz.writer import SCALAR, kind
from harness.rules.program import names, types


def fresh(w, likes):
    return [w.value(like.dims) for like in likes]


def some(w):
    return [w.any() for _ in range(w.choice([1, 1, 2]))]


def outcome(w, likes):
    """Values with the types of `likes`, the first of which depends on the latest step."""
    latest = w.recent(lambda value: value.is_float and value.dims == likes[0].dims)
    first = w.resample(likes[0].dims) if w.scope[-1].dims != likes[0].dims else latest
    if latest and first is not latest:
        first = w.apply("arith.addf", first, latest)
    return [first or w.like(likes[0].dims), *(w.like(like.dims) for like in likes[1:])]


def arm(w, likes, terminator="scf.yield"):
    with w.nested():
        w.line(f"{terminator} {names(outcome(w, likes))} : {types(likes)} }}")


@kind(5, nests=True, on_scalars=True)
def branch(w, step):
    results = fresh(w, some(w))
    w.line(f"{names(results)} = scf.if {w.condition()} -> ({types(results)}) {{")
    arm(w, results)
    w.line("else {")
    arm(w, results)
    return results


@kind(2.5, nests=True, on_scalars=True)
def switch(w, step):
    """Its keys and its cases may differ only beyond their low 32 bits."""
    results, key, cases = fresh(w, some(w)), w.index(3), [0, 2]
    if w.chance(0.7):
        n = Integers(w)
        high = n.apply("andi", n.expression("index", 1), w.choice([2**32, -(2**32), -1]))
        key = w.op(f"arith.addi {key}, %{high.name} : index")
        cases = w.sample([0, 1, 2, w.choice([-1, 2**31, 2**32, 2**32 + 1])], 2)
    w.line(f"{names(results)} = scf.index_switch {key} -> {types(results)}")
    for label in (*(f"case {number}" for number in cases), "default"):
        w.line(f"{label} {{")
        arm(w, results)
    return results


@kind(2, nests=True, on_scalars=True)
def region(w, step):
    results = fresh(w, some(w))
    if w.chance(0.7):
        w.line(f"{names(results)} = tad.checkpoint -> {types(results)} {{")
        arm(w, results, "tad.yield")
    else:
        w.line(f"{names(results)} = scf.execute_region -> ({types(results)}) {{")
        arm(w, results)
    return results


def bounded(w, values):
    """Keeps what a loop carries from growing without bound."""
    return [w.apply("math.tanh", value) if w.chance(0.5) else value for value in values]


def bindings(arguments, inits):
    return ", ".join(f"%{a.name} = %{b.name}" for a, b in zip(arguments, inits, strict=True))


@kind(7, nests=True, on_scalars=True)
def counted_loop(w, step):
    inits = some(w)
    results, carried, counter = fresh(w, inits), fresh(w, inits), w.value(SCALAR, "index", 0, 9)
    low = w.index(2) if w.chance(0.3) else w.index_constant(0)
    high = w.index(5) if w.chance(0.6) else w.index_constant(3)
    stride = w.index_constant(w.choice([1, 1, 2]))
    w.line(f"{names(results)} = scf.for %{counter.name} = {low} to {high} step {stride}")
    w.line(f"iter_args({bindings(carried, inits)}) -> ({types(inits)}) {{")
    with w.nested([counter, *reversed(carried)]):
        w.line(f"scf.yield {names(bounded(w, outcome(w, inits)))} : {types(inits)} }}")
    w.line("{tad.checkpoint}" * w.chance(0.2))
    return results


def advanced_if(w, condition, values):
    """`values`, or others if the condition holds, in which case the loop goes on."""
    results = fresh(w, values)
    w.line(f"{names(results)} = scf.if {condition} -> ({types(results)}) {{")
    arm(w, results)
    w.line("else {")
    if w.chance(0.8):
        w.line(f"scf.yield {names(values)} : {types(values)} }}")
    else:
        arm(w, results)
    return results


@kind(5, nests=True, on_scalars=True)
def while_loop(w, step):
    """It ends on data, or at the latest after three trips."""
    inits = [w.define(SCALAR, "arith.constant 0 : $", "index"), *some(w)]
    # Which of them the first region forwards. One may go twice.
    order = [*range(len(inits)), *[w.randrange(1, len(inits))] * w.chance(0.4)]
    before, after, results = (
        [w.value(v.dims, v.element, v.low, v.high) for v in likes]
        for likes in (inits, *[[inits[i] for i in order]] * 2)
    )
    signature = f"({types(inits)}) -> ({types(results)})"
    w.line(f"{names(results)} = scf.while ({bindings(before, inits)}) : {signature} {{")
    with w.nested(before):
        is_early = w.op(f"arith.cmpi ult, %{before[0].name}, {w.index_constant(3)} : index")
        is_first = w.op(f"arith.cmpi ult, %{before[0].name}, {w.index(3)} : index")
        wanted = w.op(f"arith.ori {is_first}, {w.condition()} : i1")
        goes_on = w.op(f"arith.andi {is_early}, {wanted} : i1")
        floats = outcome(w, inits[1:]) if w.chance(0.3) else before[1:]
        floats = advanced_if(w, goes_on, floats) if w.chance(0.4) else floats
        passed = [[before[0], *floats][i] for i in order]
        w.line(f"scf.condition({goes_on}) {names(passed)} : {types(passed)} }} do {{")
    w.line(f"^bb0({', '.join(f'%{value.name}: {value.type}' for value in after)}):")
    with w.nested(after):
        count = w.op(f"arith.addi %{after[0].name}, {w.index_constant(1)} : index")
        w.line(f"scf.yield {count}, {names(bounded(w, outcome(w, inits[1:])))} : {types(inits)} }}")
    return results


FLOAT_REDUCTIONS = ["addf", "addf", "mulf", "maximumf", "minimumf", "assign"]
# The verifier refuses the others on signless integers.
INTEGER_REDUCTIONS = ["addi", "muli", "andi", "ori"]


@kind(2.5, nests=True, on_scalars=True)
def parallel_reduction(w, step):
    n, counters = Integers(w), [w.value(SCALAR, "index", 0, 9) for _ in range(w.choice([1, 1, 2]))]
    reduction = w.choice([*FLOAT_REDUCTIONS, *w.sample(INTEGER_REDUCTIONS, 2)])
    lows, steps = ([w.randint(low, 2) for _ in counters] for low in (0, 1))
    # Only of one term is it defined which is assigned.
    lengths = [1] if reduction == "assign" else [1, 2, 3, 5] + [0] * (reduction[:3] in "add mul")
    highs = [low + w.choice(lengths) for low in lows]
    is_integer = reduction in INTEGER_REDUCTIONS
    result = n.variable(w.choice(["i8", "i32", "i64"])) if is_integer else w.value()
    low, high, stride = (", ".join(map(str, numbers)) for numbers in (lows, highs, steps))
    w.line(f"%{result.name} = affine.parallel ({names(counters)}) = ({low}) to ({high})")
    w.line(f'step ({stride}) reduce ("{reduction}") -> {result.type} {{')
    with w.nested(counters):
        term = n.expression(result.element) if is_integer else bounded(w, outcome(w, [result]))[0]
        w.line(f"affine.yield %{term.name} : {term.type} }}")
    return [w.apply("arith.addf", w.like(SCALAR), n.to_float(result)) if is_integer else result]


@kind(2, nests=True, on_scalars=True)
def call(w, step):
    step.callee = f"@self_{w.name()}"
    with w.nested():
        return [w.apply("math.sin", w.any())]


def new_level(w):
    w.level += 1
    return f"level {w.level}"


@kind(3, nests=True, on_scalars=True)
def forward(w, step):
    level, duals = new_level(w), []
    for x in some(w):
        duals.append(w.define(x.dims, f"tad.make_dual {names([x, w.like(x.dims)])} {level} : $"))
    with w.nested(duals):
        y = w.any()
    results = fresh(w, [y, y])
    w.line(f"{names(results)} = tad.unpack_dual %{y.name} {level} : {y.type}")
    return results


@kind(5, nests=True, on_scalars=True)
def reverse(w, step):
    level = new_level(w)
    watched = [w.define(x.dims, f"tad.watch %{x.name} {level} : $") for x in some(w)]
    with w.nested(watched):
        y = w.any()
    seed, results = w.like(y.dims), fresh(w, watched)
    operands = f"%{y.name} seeds %{seed.name} wrt {names(watched)}"
    w.line(f"{names(results)} = tad.backward {operands} {level} : {y.type} -> {types(results)}")
    return results


@kind(4, nests=True)
def batch(w, step):
    level, x = new_level(w), w.tensor()
    axis = w.randrange(len(x.dims))
    dims = x.dims[:axis] + x.dims[axis + 1 :] or w.choice([SCALAR, ()])
    examples = [w.define(dims, f"tad.batch %{x.name} axis {axis} {level} : {x.type} -> $")]
    if w.chance(0.5):
        ids = w.argument(x.dims[axis : axis + 1], "index", 0, 9)
        entry = f"tad.batch %{ids.name} axis 0 {level} : {ids.type} -> $"
        examples.insert(0, w.define(SCALAR, entry, "index"))
    with w.nested(examples):
        y = w.any()
    dims = list(y.dims or ())
    dims.insert(place := w.randint(0, len(dims)), x.dims[axis])
    return [w.define(tuple(dims), f"tad.unbatch %{y.name} axis {place} {level} : {y.type} -> $")]
