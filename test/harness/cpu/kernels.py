"""Runs one family of kernels on sizes around every tile and vector boundary.

kernels.py FAMILY [SEED]
"""

import platform
import sys

from harness.cpu import fusions, planes
from harness.cpu.program import ADD, COPY, MULTIPLY_ADD, Program

EDGES = [0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 129]


def shapes(p, rank):
    """Each edge as the last size, with other sizes and a float type at random."""
    for last in EDGES:
        others = p.rng.choice(EDGES[1:-2], rank - 1)
        yield *map(int, others), last, str(p.rng.choice(["f32", "f64"]))


def maps(p):
    for m, n, t in shapes(p, 2):
        x, y = p.input((m, n), t, special=True), p.input((n, m), t)
        ins = [(x, "i, j"), (p.input((n,), t), "j"), (p.input((m,), t), "i")]
        outs = [(p.empty((m, n), t), "i, j"), (p.empty((m, n), "i1"), "i, j")]
        body = (
            "%m = arith.mulf %a, %b : $E; %e = math.exp %m : $E; %l = math.atan2 %a, %c : $E; "
            "%r = arith.maximumf %e, %l : $E; %s = arith.cmpf ogt, %a, %c : $E"
        )
        value, mask = p.generic("ij", ins, outs, body)
        ins = [(mask, f"i, {n - 1} - j"), (value, "i, j"), (y, "j, i")]
        body = "%r = arith.select %a, %b, %c : $E"
        p.output("map", p.generic("ij", ins, [(p.empty((m, n), t), "i, j")], body))
        text = f"linalg.transpose ins({x} : {x.type}) outs({y} : $T) permutation = [1, 0]"
        p.output("transpose", p.define((n, m), t, text))


def integers(p):
    for _, n, _ in shapes(p, 2):
        t = str(p.rng.choice(["i8", "i32", "i64", "index"]))
        divisors = p.given(p.rng.integers(1, 5, n), t)
        ins = [(p.input((n,), t), "i"), (divisors, "i")]
        outs = [(p.empty((n,), t), "i"), (p.full((), t, -100), ""), (p.input((), t), "")]
        body = (
            "%r = arith.divsi %a, %b : $E; %s = arith.maxsi %p, %r : $E; "
            "%t = arith.xori %q, %a : $E"
        )
        p.output("integers", *p.generic("i", ins, outs, body))
        half = p.input((n,), "f16", special=True)
        p.output("half", p.define((n,), "f16", f"math.tanh {half} : $T"))


def reductions(p):
    for m, n, t in shapes(p, 2):
        x = [(p.input((m, n), t, special=m % 2), "i, j")]
        rows, columns = (p.input((m,), t), "i"), (p.full((n,), t, 0.5), "j")
        p.output("row max", p.generic("ij", x, [rows], "%r = arith.maximumf %o, %a : $E"))
        y = [(p.input((m, n), t), "i, j")]
        p.output("column sums", p.generic("ij", y, [columns], ADD))
        z = [(p.input((m, n), t), "i, j")]
        body = f"{ADD}; %s = arith.subf %p, %a : $E; %t = arith.minnumf %a, %q : $E"
        outs = [rows, columns, (p.full((), t, 9.0), "")]
        p.output("three ways", *p.generic("ij", z, outs, body))


def narrow(p):
    """Tall matrices with short rows, whose columns are strided loads."""
    for n in range(2, 10):
        m, t = int(p.rng.integers(256, 400)), "f64" if n % 3 == 0 else "f32"
        x, row, column = p.input((m, n), t), p.input((n,), t), p.input((m,), t)
        for name, vector, out in (
            ("times a vector", (row, "j"), (column, "i")),
            ("transposed", (column, "i"), (row, "j")),
        ):
            p.output(name, p.generic("ij", [(x, "i, j"), vector], [out], MULTIPLY_ADD))
        body = "%r = arith.maximumf %o, %a : $E"
        p.output("column max", p.generic("ij", [(x, "i, j")], [(row, "j")], body))
        for element in t, "i8", "i1":
            y = p.input((n * 128,), element)
            last = [(y, f"{n} * i + {n - 1}")]
            p.output("last column", p.generic("i", last, [(p.empty((128,), element), "i")], COPY))


def recurrences(p):
    for m, n, t in shapes(p, 2):
        x = [(p.input((m, n), t), "i, j")]
        loop = int(p.rng.integers(2))
        size, kept = (n, "j") if loop == 0 else (m, "i")
        outs = [(p.full((size,), t, -9.0), kept), (p.full((size,), "index", 0), kept)]
        body = (
            f"%i = linalg.index {loop} : index; %g = arith.cmpf ogt, %a, %o : $E; "
            "%r = arith.select %g, %a, %o : $E; %s = arith.select %g, %i, %p : index"
        )
        p.output("argmax", *p.generic("ij", x, outs, body))
        body = "%r = arith.subf %a, %o : $E"
        p.output("alternating", p.generic("ij", x, [(p.input((), t), "")], body))
    outs = [(p.input((2,), "f32"), "i"), (p.input((3,), "f32"), "j")]
    body = "%r = arith.bitcast %o : $E to $E; %s = arith.bitcast %o : $E to $E"
    p.output("no inputs", *p.generic("ij", [], outs, body))


def products(p):
    for m, k, n, t in shapes(p, 3):
        sizes = {"b": 2, "i": m, "j": n, "k": k if m != 5 else 0}

        def operand(*choices, sizes=sizes, t=t, special=False):
            loops = str(p.rng.choice(choices))
            return p.input([sizes[loop] for loop in loops], t, special), ", ".join(loops)

        ins = [operand("ik", "ki", special=k > 8), operand("kj", "jk")]
        p.output("product", p.generic("ijk", ins, [operand("ij", "ji")], MULTIPLY_ADD))
        ins = [operand("bik", "kib"), operand("bkj", "bjk", "kj")]
        out = [(p.full((2, m, n), t, 1.0), "b, i, j")]
        body = MULTIPLY_ADD.replace("addf", "subf")
        p.output("batched", p.generic("bijk", ins, out, body))


def convolutions(p):
    for c, f, t in shapes(p, 2):
        step, w = int(p.rng.integers(1, 3)), int(p.rng.integers(1, 10))
        if f in (0, 127, 129):
            continue
        image = p.input((2, step * (w - 1) + 3, c), t), f"n, {step} * w + k, c"
        kernel, output = (p.input((3, c, f), t), "k, c, f"), (p.input((2, w, f), t), "n, w, f")
        roles = [image, kernel, output]
        written = roles.pop(int(p.rng.integers(3)))
        p.output("convolution", p.generic("nwfkc", roles, [written], MULTIPLY_ADD))
        window = p.empty((3,), t), "k"
        signal, pooled = (p.input((2 * f + 1,), t), "2 * i + k"), (p.input((f,), t), "i")
        body = "%r = arith.maximumf %o, %a : $E"
        p.output("pool", p.generic("ik", [signal, window], [pooled], body))
        p.output("unpool", p.generic("ik", [pooled, window], [signal], ADD))


def short_windows(p):
    """With a loop of one iteration, a window leaves the end of its tensor out."""
    for count, size, stride in [(1, 2, 2), (1, 5, 1), (5, 1, 1)]:
        length = stride * (count - 1) + size + 1
        signal = p.input((3, length), "f32"), f"n, {stride} * i + k"
        # The loop is dropped only if its size is static.
        kernel, ones = p.input((size,), "f32"), p.input((count,), "f32")
        statics = [(p.static(kernel), "k"), (p.static(ones), "i")]
        pooled = p.input((3, count), "f32"), "n, i"
        p.output("read", p.generic("nik", [signal, *statics], [pooled], MULTIPLY_ADD))
        p.output("written", p.generic("nik", [pooled, *statics], [signal], MULTIPLY_ADD))
        ins = [(p.input((4, count), "f32"), "c, i"), *statics]
        p.output("summed", p.generic("nikc", ins, [signal], MULTIPLY_ADD))
    # Two reversals cancel in the same way.
    x = p.input((7,), "f32")
    for _ in range(2):
        x = p.generic("i", [(x, "4 - i")], [(p.empty((5,), "f32"), "i")], COPY)
    p.output("reversed twice", x)


def remainders(p):
    """Each has a divisor of zero where the program does not compute it."""
    count, one = p.size(0), p.scalar("arith.constant 1 : index")
    x = p.input((3,), "index")
    text = (
        f"scf.for %t = %zero to {count} step {one} iter_args(%x = {x}) -> $T {{\n"
        f"%m = arith.remsi {p.size(5)}, {count} : index\n"
        "%y = tensor.insert %m into %x[%t] : $T\nscf.yield %y : $T\n}"
    )
    p.output("no trips", p.define((3,), "index", text))
    x, below = p.input((300,), "i32"), p.input((299,), "i32")
    for op in ("remsi", "remui", "floordivsi"):
        top = p.apply(f"arith.{op}", below, p.given(p.rng.integers(1, 5, 299), "i32"))
        p.output("stencil", p.insert(top, p.insert(below, x, (0,)), (1,)))


def gathers(p):
    for m, n, t in shapes(p, 2):
        table, ids = p.input((5, n), t), p.given(p.rng.integers(-1, 5, m), "index")
        read = (
            "%j = linalg.index 1 : index; %g = arith.cmpi sge, %a, %zero : index; "
            f"%r = scf.if %g -> $E {{; %x = tensor.extract {table}[%a, %j] : {table.type}; "
            "scf.yield %x : $E; } else {; scf.yield %o : $E; }"
        )
        rows = p.generic("ij", [(ids, "i")], [(p.input((m, n), t), "i, j")], read)
        each = p.given(p.rng.integers(-1, 5, (m, n)), "index")
        p.output("gather", p.generic("ij", [(each, "i, j")], [(rows, "i, j")], read))
        text = (
            f"tad.scatter_add {rows} into {table}[{ids}] coordinates [-1, 1] index_dims [0] "
            f": ({rows.type}, $T, {ids.type}) -> $T"
        )
        p.output("scatter", p.define((5, n), t, text))


def large(p):
    """Enough to be blocked, packed and divided between threads."""
    for m, k, n, t in [
        (200, 70, 515, "f32"),
        (530, 300, 257, "f32"),
        (37, 2100, 40, "f64"),
        (9, 9000, 7, "f32"),
    ]:
        for lhs, rhs in [("ik", "kj"), ("ki", "jk")]:
            sizes = {"i": m, "j": n, "k": k}
            ins = [(p.input([sizes[x] for x in o], t), ", ".join(o)) for o in (lhs, rhs)]
            out = [(p.full((m, n), t, 1.0), "i, j")]
            p.output("product", p.generic("ijk", ins, out, MULTIPLY_ADD))
    # With channels first, the columns of the tiles are not contiguous.
    for c, f, size, t in [(130, 37, 7, "f32"), (20, 70, 19, "f64"), (3, 16, 30, "f32")]:
        image = (p.input((2, c, size + 2, size + 2), t), "n, c, h + i, w + j")
        kernel = (p.input((f, c, 3, 3), t), "f, c, i, j")
        result = (p.input((2, f, size, size), t), "n, f, h, w")
        p.output("convolution", p.generic("nfhwcij", [image, kernel], [result], MULTIPLY_ADD))
        zeros = (p.full((f, c, 3, 3), t, 0.0), "f, c, i, j")
        filters = p.generic("nfhwcij", [image, result], [zeros], MULTIPLY_ADD)
        last = [(p.empty((3, 3, c, f), t), "i, j, c, f")]
        p.output("filters", p.generic("fcij", [(filters, "f, c, i, j")], last, COPY))
    # One image is too deep for a block of K, whether the sum starts from a scalar or not.
    image = (p.input((3, 2, 72, 72), "f64"), "n, c, h + i, w + j")
    result = (p.input((3, 16, 70, 70), "f64"), "n, f, h, w")
    for start in p.full((16, 2, 3, 3), "f64", 1.0), p.input((16, 2, 3, 3), "f64"):
        filters = [(start, "f, c, i, j")]
        p.output("filters", p.generic("nfhwcij", [image, result], filters, MULTIPLY_ADD))
    for m, n in [(1, 300_001), (4099, 67), (3, 70_000)]:
        x = [(p.input((m, n), "f32"), "i, j")]
        body = f"{ADD}; %s = arith.maximumf %p, %a : $E; %t = math.sin %a : $E"
        outs = [(p.input((n,), "f32"), "j"), (p.full((m,), "f32", -9.0), "i")]
        p.output("mixed", *p.generic("ij", x, [*outs, (p.empty((m, n), "f32"), "i, j")], body))
        y = p.input((m, n), "f64")
        p.output("sum", p.generic("ij", [(y, "i, j")], [(p.full((), "f64", 2.0), "")], ADD))
        text = (
            f"tensor.pad {y} low[1, 2] high[0, 3] {{\n^bb0(%i: index, %j: index):\n"
            f"%c = arith.constant 7.0 : f64\ntensor.yield %c : f64\n}} : {y.type} to $T"
        )
        p.output("pad", p.define((m + 1, n + 5), "f64", text))


def chain_products(p):
    """Enough in one kernel that they are first tried as plain products."""
    for n, t in [(200, "f32"), (67, "f64")]:
        a, b, c = (p.input((n,), t, special=True) for _ in range(3))
        body = (
            "%w = tad.chain_mul %a, %b : $E; %x = tad.chain_mul %w, %c : $E; "
            "%y = tad.chain_mul %b, %c : $E; %z = arith.subf %x, %y : $E; "
            "%u = tad.chain_mul %z, %a : $E; %v = tad.chain_mul %u, %b : $E; "
            "%g = arith.cmpf ogt, %v, %a : $E; %r = arith.select %g, %v, %w : $E"
        )
        ins = [(a, "i"), (b, "i"), (c, "i")]
        p.output("chain", p.generic("i", ins, [(p.empty((n,), t), "i")], body))


def other_processors():
    """Narrower vectors, where this machine can run them."""
    if platform.machine() != "x86_64":
        return []
    with open("/proc/cpuinfo") as info:
        return ["haswell", "x86-64"] if " avx2 " in info.read() else ["x86-64"]


def main():
    family = (vars(fusions) | vars(planes) | globals())[sys.argv[1]]
    seed = int(sys.argv[2]) if len(sys.argv) > 2 else 0
    for dynamic in (False, True):
        p = Program(seed + dynamic, dynamic)
        family(p)
        processors = other_processors()[: 2 if dynamic else 1]
        p.check([["--threads=1"], *([f"--mcpu={cpu}", "--threads=2"] for cpu in processors)])


if __name__ == "__main__":
    main()
