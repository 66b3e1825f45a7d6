"""Random steps in which integers that wrap decide floats, loops and accesses."""

from harness.fuzz.integers import WIDTHS, Extreme, Integers, largest
from harness.fuzz.regions import bindings, bounded, fresh, outcome, some
from harness.fuzz.straight import listed
from harness.fuzz.writer import SCALAR, SIZES, kind, size
from harness.rules.program import names, types


@kind(8, on_scalars=True)
def float_from_integers(w, step):
    x = w.any()
    integers = Integers(w, x.dims)
    factor = w.nudge(integers.to_float(integers.expression(depth=3)))
    return [w.apply("arith.mulf", x, factor)]


@kind(2, nests=True, on_scalars=True)
def loop_to_the_limits(w, step):
    """A few trips, anywhere in the range of the counter's type or across the whole of it."""
    n, inits = Integers(w), some(w)
    element, is_unsigned = n.wide_element(), w.chance(0.25)
    low = n.expression(element)
    if w.chance(0.5):
        stride, high = 1, n.apply("addi", low, n.apply("andi", n.expression(element), 3))
    else:
        # The counter itself must not overflow.
        stride = largest(element) // w.choice([2, 3])
        limit = (2 * largest(element) if is_unsigned else largest(element)) - stride
        high = n.apply("minui" if is_unsigned else "minsi", n.operand(element, 1), limit)
    bounds = f"%{low.name} to %{high.name} step %{n.constant(element, stride).name}"
    results, carried, counter = fresh(w, inits), fresh(w, inits), n.variable(element)
    w.line(f"{names(results)} = scf.for {'unsigned' * is_unsigned} %{counter.name} = {bounds}")
    w.line(f"iter_args({bindings(carried, inits)}) -> ({types(inits)}) : {element} {{")
    with w.nested([counter, *reversed(carried), n.to_float(counter)]):
        w.line(f"scf.yield {names(bounded(w, outcome(w, inits)))} : {types(inits)} }}")
    return results


def grown(n, x):
    """`x`, through an op that would keep its order and its sign if integers did not wrap."""
    w, width = n.w, WIDTHS[x.element]
    op, operand = w.choice(
        [
            ("addi", w.randint(1, 3)),
            ("addi", largest(x.element) - w.randrange(9)),
            ("muli", w.choice([2, 3, largest(x.element) // 5])),
            ("muli", x),
            ("shli", w.choice([1, width - 3])),
        ]
    )
    return n.apply(op, x, operand)


def clamped(n, bound):
    """An index that is below `bound`, and would not be negative if integers did not wrap."""
    w, x = n.w, n.expression(n.wide_element(), 1)
    ways = [("andi", 15), ("andi", largest(x.element)), ("maxsi", 0), ("shrui", 1), ("remui", 100)]
    op, operand = w.choice(ways)
    x = grown(n, n.apply(op, x, operand))
    op, operand = w.choice([("minsi", bound - 1), ("remsi", bound), ("minui", bound - 1)])
    return n.cast(n.apply(op, x, operand), "index")


def guarded(n, bound):
    """An index, and a condition that would keep it below `bound` if integers did not wrap."""
    w, element, k = n.w, n.wide_element(), n.w.randint(1, 3)
    x = n.argument(element, Extreme) if w.chance(0.7) else n.expression(element, 1)
    match w.randrange(5):
        case 0 | 1:
            tested, limit = n.apply("addi", x, k), bound + k
        case 2:
            tested, limit = n.apply("muli", x, k + 1), bound * (k + 1)
        case 3:
            tested, limit = n.cast(x, n.wide_element()), bound
        case _:
            tested, limit = x, bound
    below = n.compare(w.choice(["slt", "slt", "ult"]), tested, limit)
    return n.cast(x, "index"), n.apply("andi", below, n.compare("sge", x, 0))


def access(w, x, axis, index):
    """Reads or writes `x` at an index that may be out of range."""
    where = [f"%{index.name}" if i == axis else w.index(n) for i, n in enumerate(x.shape)]
    ones = [1] * len(where)
    match w.randrange(1 if w.is_scalar else 4):
        case 0 | 1:
            return w.define(SCALAR, f"tensor.extract %{x.name}{listed(where)} : {x.type}")
        case 2:
            into = f"%{w.constant(SCALAR, 0.75).name} into %{x.name}{listed(where)}"
            return w.define(x.dims, f"tensor.insert {into} : $")
        case _:
            part = f"%{x.name}{listed(where)} {ones} {ones}"
            return w.define(("1",), f"tensor.extract_slice {part} : {x.type} to $")


@kind(6, on_scalars=True)
def doubtful_access(w, step):
    # No fold can answer for an element of an argument, as it could for one of a constant.
    x = w.argument(tuple(w.dim(w.choice(SIZES)) for _ in range(w.choice([1, 1, 2]))))
    n, axis = Integers(w), w.randrange(len(x.dims))
    if w.chance(0.35):
        return [access(w, x, axis, clamped(n, size(x.dims[axis])))]
    index, is_inside = guarded(n, size(x.dims[axis]))
    # The result's type is known only once the access is written.
    header = len(w.parts)
    y = access(w, x, axis, index)
    result = w.value(y.dims)
    w.parts.insert(header, f"%{result.name} = scf.if %{is_inside.name} -> {y.type} {{")
    w.line(f"scf.yield %{y.name} : {y.type} }} else {{")
    w.line(f"scf.yield %{w.constant(y.dims, 0.5).name} : {y.type} }}")
    return [result]
