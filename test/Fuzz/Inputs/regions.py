"""Random branches, loops, calls and levels."""

from program import names, types
from writer import SCALAR, kind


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


@kind(1, nests=True, on_scalars=True)
def switch(w, step):
    results = fresh(w, some(w))
    w.line(f"{names(results)} = scf.index_switch {w.index(3)} -> {types(results)}")
    for label in ("case 0", "case 2", "default"):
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


@kind(4, nests=True, on_scalars=True)
def while_loop(w, step):
    """It ends on data, or at the latest after three trips."""
    inits = [w.define(SCALAR, "arith.constant 0 : $", "index"), *some(w)]
    results, before, after = (
        [w.value(v.dims, v.element, v.low, v.high) for v in inits] for _ in "123"
    )
    signature = f"({types(inits)}) -> ({types(inits)})"
    w.line(f"{names(results)} = scf.while ({bindings(before, inits)}) : {signature} {{")
    with w.nested(before):
        is_early = w.op(f"arith.cmpi ult, %{before[0].name}, {w.index_constant(3)} : index")
        is_first = w.op(f"arith.cmpi ult, %{before[0].name}, {w.index(3)} : index")
        wanted = w.op(f"arith.ori {is_first}, {w.condition()} : i1")
        goes_on = w.op(f"arith.andi {is_early}, {wanted} : i1")
        passed = [before[0], *outcome(w, inits[1:])] if w.chance(0.3) else before
        w.line(f"scf.condition({goes_on}) {names(passed)} : {types(inits)} }} do {{")
    w.line(f"^bb0({', '.join(f'%{value.name}: {value.type}' for value in after)}):")
    with w.nested(after):
        count = w.op(f"arith.addi %{after[0].name}, {w.index_constant(1)} : index")
        w.line(f"scf.yield {count}, {names(bounded(w, outcome(w, inits[1:])))} : {types(inits)} }}")
    return results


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
