"""Random `linalg.generic` ops."""

from harness.fuzz.straight import listed, operands
from harness.fuzz.writer import SCALAR, kind, size


def random_access(w, loops):
    """An operand for these loops, a list of dimensions, and the indices that read it."""
    dims, indices = [], []
    for i in w.sample(range(len(loops)), w.randint(0, len(loops))):
        j, n = w.randrange(len(loops)), size(loops[i])
        options = [(loops[i], f"d{i}")] * 5 + [("2", "1")]
        if loops[i].isdigit() and n:
            options += [(loops[i], f"{n - 1} - d{i}"), (str((n + 1) // 2), f"d{i} floordiv 2")]
        if n and size(loops[j]) and i != j:
            reach = size(loops[j]) + w.choice([0, 0, 1, 2])
            options += [(str(s * (n - 1) + reach), f"{s} * d{i} + d{j}") for s in (1, 2)]
        dim, index = w.choice(options)
        dims.append(dim)
        indices.append(index)
    return w.like(tuple(dims)), indices


def open_generic(w, loops, ins, kept, out):
    """Writes an op up to its body. Gives its result, the inputs' elements, and the output's."""
    result, space = w.value(out.dims), ", ".join(f"d{i}" for i in range(len(loops)))
    accesses = [indices for _, indices in ins] + [[f"d{i}" for i in kept]]
    maps = listed(f"affine_map<({space}) -> ({', '.join(indices)})>" for indices in accesses)
    iterators = listed('"parallel"' if i in kept else '"reduction"' for i in range(len(loops)))
    w.line(
        f"%{result.name} = linalg.generic {{indexing_maps = {maps}, iterator_types = {iterators}}}"
    )
    w.line(operands([value for value, _ in ins], out) + " {")
    *elements, running = (w.value() for _ in accesses)
    w.line(f"^bb0({', '.join(f'%{e.name}: f64' for e in [*elements, running])}):")
    return result, elements, running


@kind(8, nests=True)
def generic(w, step):
    x = w.tensor(0)
    loops = [*x.dims, *(w.dim() for _ in range(w.choice([0, 0, 1])))]
    ins = [(x, [f"d{i}" for i in range(len(x.dims))])]
    ins += [random_access(w, loops) for _ in range(w.randint(0, 2))]
    kept = [i for i in w.sample(range(len(loops)), len(loops)) if i >= len(x.dims) or w.chance(0.7)]
    dims, reduces = tuple(loops[i] for i in kept), len(kept) < len(loops)
    combiner = w.choice(["addf"] * 4 + ["subf", "maximumf", "mulf"] + [None] * 9 * (not reduces))
    out = w.like(dims) if combiner else w.empty(dims)

    result, elements, running = open_generic(w, loops, ins, kept, out)
    counters = [w.define(SCALAR, f"linalg.index {i} : $", "index") for i in range(len(loops))]
    term = elements[0] if len(ins) == 1 else w.apply("arith.mulf", *elements[:2])
    if w.chance(0.7):
        with w.nested([*counters, *elements, term], is_scalar=True):
            term = w.any()
    term = w.apply("math.cos", term) if combiner == "mulf" else term
    term = w.apply(f"arith.{combiner}", running, term) if combiner else term
    w.line(f"linalg.yield %{term.name} : f64 }} -> {result.type}")
    return [result]


@kind(4)
def extremum_of_formula(w, step):
    """Fast-math flags let the formula be rounded in another way each time that it is computed."""
    x = w.tensor(2, filled=True)
    loops = range(len(x.dims))
    # Factors that some loops do not move are the ones that get regrouped.
    axes = w.choices(loops, k=2)
    ins = [(w.confine(w.like((x.dims[i],)), 0.5, 2), [f"d{i}"]) for i in axes]
    ins.insert(0, (x, [f"d{i}" for i in loops]))
    kept = sorted(w.sample(loops, w.randrange(len(loops))))
    combiner = w.choice(["maximumf", "maxnumf", "minimumf", "minnumf"])
    out = w.constant(tuple(x.dims[i] for i in kept), -50 if "max" in combiner else 50)

    result, (element, *factors), running = open_generic(w, x.dims, ins, kept, out)
    term, flags = element, w.choice(["fast", "fast", "reassoc,nsz", "contract", "arcp", "none"])
    for op in w.choices(["mulf", "mulf", "divf", "addf"], k=w.randint(3, 5)):
        other = w.choice(factors + [element] * (op != "divf"))
        term = w.apply(f"arith.{op}", term, other, flags=flags)
    term = w.apply(f"arith.{combiner}", *w.sample([running, term], 2), flags=flags)
    w.line(f"linalg.yield %{term.name} : f64 }} -> {result.type}")
    return [result]
