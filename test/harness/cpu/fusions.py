"""Families of programs in which several kernels run as one."""

from harness.cpu.program import ADD, COPY, MULTIPLY_ADD


def multiply(p, x, y, loops, shape, init=None):
    lhs, rhs, out = (", ".join(part) for part in loops.split())
    init = init or p.full(shape, x.element, 0.0)
    names = "".join(dict.fromkeys(loops.replace(" ", "")))
    return p.generic(names, [(x, lhs), (y, rhs)], [(init, out)], MULTIPLY_ADD)


def tiles(p):
    """A layer and its gradient, on rows that divide into tiles and on rows that do not."""
    for n in (4096, 4099):
        x, w = p.input((n, 24), "f64"), p.input((24, 40), "f64")
        h = multiply(p, x, w, "ik kj ij", (n, 40))
        largest = [(p.full((n,), "f64", -99.0), "i")]
        top = p.generic("ij", [(h, "i, j")], largest, "%r = arith.maximumf %o, %a : $E")
        body = (
            "%i = linalg.index 0 : index; %w = arith.index_cast %i : index to i32; "
            "%f = arith.sitofp %w : i32 to $E; %u = arith.subf %a, %b : $E; "
            "%r = arith.addf %u, %f : $E"
        )
        g = p.generic("ij", [(h, "i, j"), (top, "i")], [(p.empty((n, 40), "f64"), "i, j")], body)
        first = multiply(p, x, g, "ik ij kj", (24, 40))
        p.output("chained sums", multiply(p, x, h, "ik ij kj", (24, 40), first))
        back = multiply(p, g, w, "ij kj ik", (n, 24))
        padded = p.insert(p.extract(back, (0, 3), (n, 20)), p.full((n, 30), "f64", 1.0), (0, 5))
        p.output("kept whole", padded, top, p.extract(h, (0, 1), (n, 2)))
        # This needs all of a sum, and so has to wait for the loop.
        p.output("later", multiply(p, g, first, "ij kj ik", (n, 24)))
        alternating = [(p.input((40,), "f64"), "j")]
        p.output(
            "order", p.generic("ij", [(g, "i, j")], alternating, "%r = arith.subf %a, %o : $E")
        )
    if p.dynamic:
        return
    x = p.apply("math.absf", p.input((1536, 128), "f32"))
    text = f"tensor.expand_shape {x} [[0, 1], [2]] output_shape [12, 128, 128] : {x.type} into $T"
    y = p.define((12, 128, 128), "f32", text)
    z = multiply(p, y, y, "bik bjk bij", (12, 128, 128))
    flat = p.define(
        (1536, 128), "f32", f"tensor.collapse_shape {z} [[0, 1], [2]] : {z.type} into $T"
    )
    rows = p.generic("ij", [(flat, "i, j")], [(p.input((1536,), "f32"), "i")], ADD)
    p.output("reshaped", rows, flat)


def stencils(p):
    """Stacks of shifted sums, whose sizes follow from those of their input."""
    for shape, shifts in [((301,), [(0,), (2,), (1,)]), ((33, 47), [(1, 0), (0, 2), (2, 1)])]:
        x = p.input(shape, "f32", special=True)
        inner = tuple(size - 2 for size in shape)
        parts = [p.extract(x, shift, inner) for shift in shifts]
        shared = p.apply("arith.mulf", *parts[:2])
        total = p.insert(shared, p.full(shape, "f32", 0.0), shifts[0])
        for shift, part in zip(shifts[1:], parts[1:], strict=True):
            term = p.apply("arith.divf", shared, part)
            added = p.apply("arith.addf", p.extract(total, shift, inner), term)
            total = p.insert(added, p.apply("arith.negf", total), shift)
        p.output("stencil", total)


def long_windows(p):
    """Sums over windows that overlap much, also beside a short window."""
    for size, stride, dilation, t in [(64, 1, 1, "f32"), (37, 1, 2, "f64"), (131, 2, 1, "i32")]:
        image = p.input((4, 199 * stride + (size - 1) * dilation + 2), t)
        ins = [(image, f"i + l, {stride} * j + {dilation} * k"), (p.empty((size, 2), t), "k, l")]
        body = f"%r = arith.add{t[0]} %o, %a : $E"
        p.output("window", p.generic("ijkl", ins, [(p.input((3, 200), t), "i, j")], body))


def long_functions(p):
    """Scalar code that is cut into pieces, with values that live from end to end."""
    x = p.input((8,), "f64")
    places = [p.scalar(f"arith.constant {i} : index") for i in range(8)]
    values = [p.scalar(f"tensor.extract {x}[{place}] : {x.type}") for place in places]
    tests = []
    for step in range(300):
        a, b = (values[i] for i in p.rng.integers(len(values), size=2))
        tests.append(p.scalar(f"arith.cmpf olt, {a}, {b} : f64"))
        difference = p.scalar(f"arith.subf {values[step % 8]}, {a} : f64")
        values.append(p.scalar(f"arith.select {p.rng.choice(tests)}, {difference}, {b} : f64"))
        if step % 100 == 50:
            x = p.define((8,), "f64", f"tensor.insert {values[-1]} into {x}[%zero] : $T")
            x = p.apply("arith.addf", x, x)
            values.append(p.scalar(f"tensor.extract {x}[%zero] : {x.type}"))
    for results in values, [p.scalar(f"math.tanh {value} : f64") for value in values[-60:]]:
        kind = f"tensor<{len(results)}xf64>"
        packed = p.scalar(f"tensor.from_elements {', '.join(results)} : {kind}")
        p.output(
            "scalars", p.define((len(results),), "f64", f"tensor.cast {packed} : {kind} to $T")
        )


def long_bodies(p):
    """A long generic that is left to the reference back end, for its type."""
    p.has_fallbacks = True
    x = p.input((3,), "i64")
    wide = p.define((3,), "i128", f"arith.extsi {x} : {x.type} to $T")
    body = (
        "%s0 = arith.trunci %a : i128 to $E; %i = linalg.index 0 : index; "
        "%w = arith.index_cast %i : index to $E; "
        + "".join(f"%s{n + 1} = arith.addi %s{n}, %w : $E; " for n in range(800))
        + "%r = arith.addi %s800, %o : $E"
    )
    p.output("long body", p.generic("i", [(wide, "i")], [(x, "i")], body))


def long_affine(p):
    """An affine loop whose bound comes from long scalar code."""
    bound, one, x = p.size(2), p.size(1), p.input((3,), "index")
    for _ in range(850):
        bound = p.scalar(f"arith.muli {bound}, {one} : index")
    total = p.scalar(
        "affine.for %i = 0 to 3 iter_args(%a = %zero) -> index {\n"
        f"%s = affine.for %j = 0 to {bound} iter_args(%b = %a) -> index {{\n"
        "%c = arith.addi %b, %i : index\naffine.yield %c : index\n}\naffine.yield %s : index\n}"
    )
    p.output("loops", p.define((3,), "index", f"tensor.insert {total} into {x}[%zero] : $T"))


def slices(p):
    """Results of which only a part is used."""
    for offsets, shape in [((1, 2), (5, 17)), ((6, 0), (1, 20)), ((3, 19), (2, 0))]:
        image, kernel = p.input((15, 4), "f32"), p.input((3, 4, 20), "f32")
        ins = [(image, "2 * w + k, c"), (kernel, "2 - k, c, f"), (p.empty((3,), "f32"), "k")]
        y = p.generic("wfkc", ins, [(p.input((7, 20), "f32"), "w, f")], MULTIPLY_ADD)
        body = (
            "%i = linalg.index 1 : index; %w = arith.index_cast %i : index to i32; "
            "%f = arith.sitofp %w : i32 to $E; %r = arith.addf %a, %f : $E"
        )
        z = p.generic("ij", [(y, "j, i")], [(p.empty((7, 20), "f32"), "j, i")], body)
        p.output("slice", p.extract(z, offsets, shape))
    # Repeated windows must not be updated in place, where they overlap.
    x = p.apply("math.absf", p.given(p.rng.permutation(5), "f32"))
    windows = p.generic("ijk", [(x, "i + j")], [(p.empty((3, 3, 2), "f32"), "i, j, k")], COPY)
    corner = p.scalar(f"tensor.extract {windows}[%zero, %zero, %zero] : {windows.type}")
    sizes = p.sizes((3, 3))
    text = f"tensor.extract_slice {windows}[0, 0, 0] [{sizes}, 1] [1, 1, 1] : {windows.type} to $T"
    first, one = p.define((3, 3), "f32", text), p.size(1)
    text = f"tensor.insert {corner} into {first}[{one}, {one}] : $T"
    p.output("windows", p.define((3, 3), "f32", text))
