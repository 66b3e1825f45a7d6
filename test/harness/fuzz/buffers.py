"""Random steps that compute in buffers, through views that overlap and that control flow picks."""

import math

from harness.fuzz.straight import listed
from harness.fuzz.writer import SCALAR, kind

IDENTITY = "affine_map<(i, j) -> (i, j)>"
PARALLEL = '"parallel"'


def plain(*sizes, element="f64"):
    return f"memref<{''.join(f'{size}x' for size in sizes)}{element}>"


def strided(*sizes):
    return plain(*sizes, element=f"f64, strided<{listed('?' * len(sizes))}, offset: ?>")


def joined(items):
    return ", ".join(items)


class Views:
    """Makes buffers, and gives views of them that all have one shape and one type."""

    def __init__(self, w):
        self.w = w
        self.rows, self.columns = self.shape = w.randint(1, 3), w.randint(2, 3)
        # As the type states them.
        self.sizes = ["?" if w.chance(0.25) else size for size in self.shape]
        self.is_plain = w.chance(0.25)
        self.type = (plain if self.is_plain else strided)(*self.sizes)
        self.scalars, self.indices = [f"%{w.like(SCALAR).name}"], [w.index(7)]

    def number(self, value):
        return self.w.op(f"arith.constant {value:.3f} : f64")

    def index(self, bound):
        w = self.w
        if w.chance(0.3):
            return w.index_constant(w.randrange(bound))
        shifted = w.op(f"arith.addi {w.choice(self.indices)}, {self.constant(0, 4)} : index")
        return w.op(f"arith.remui {shifted}, {w.index_constant(bound)} : index")

    def constant(self, low, high):
        return self.w.index_constant(self.w.randint(low, high))

    def hidden(self, number):
        """`number`, as an index that is no constant."""
        w = self.w
        return w.op(f"arith.maxui {w.index_constant(number)}, {self.index(number)} : index")

    def cast(self, x, type, wanted):
        return x if type == wanted else self.w.op(f"memref.cast {x} : {type} to {wanted}")

    def fill(self, x, type, rank):
        """Gives each element a value of its own."""
        w, loops = self.w, joined(f"d{i}" for i in range(rank))
        w.line(f"linalg.generic {{indexing_maps = [affine_map<({loops}) -> ({loops})>],")
        w.line(f"iterator_types = {listed([PARALLEL] * rank)}}}")
        w.line(f"outs({x} : {type}) {{")
        w.line(f"^bb0(%{w.name()}: f64):")
        value = w.choice(self.scalars)
        for axis in range(rank):
            index = w.op(f"arith.index_cast {w.op(f'linalg.index {axis} : index')} : index to i32")
            real = w.op(f"arith.sitofp {index} : i32 to f64")
            value = w.op(f"math.fma {real}, {self.number(w.uniform(0.3, 2))}, {value} : f64")
        w.line(f"linalg.yield {w.op(f'math.sin {value} : f64')} : f64 }}")

    def allocate(self, *shape, on_stack=False):
        w = self.w
        stated = ["?" if w.chance(0.2) else size for size in shape]
        sizes = [self.hidden(n) for n, size in zip(shape, stated, strict=True) if size == "?"]
        name = "alloca" if on_stack else "alloc"
        x = w.op(f"memref.{name}({joined(sizes)}) : {plain(*stated)}")
        self.fill(x, plain(*stated), len(shape))
        return self.cast(x, plain(*stated), plain(*shape))

    def window(self, x, whole, sizes, dropped=None):
        """A subview of `x`, which is strided."""
        w, offsets, steps = self.w, [], []
        for size, count in zip(whole, sizes, strict=True):
            step = w.randint(1, (size - 1) // max(count - 1, 1) or 1)
            room = size - step * (count - 1)
            offsets.append(self.index(room) if w.chance(0.5) else w.randrange(room))
            steps.append(self.hidden(step) if w.chance(0.3) else step)
        type = strided(*(size for axis, size in enumerate(sizes) if axis != dropped))
        where = f"{listed(offsets)} {listed(sizes)} {listed(steps)}"
        return w.op(f"memref.subview {x}{where} : {strided(*whole)} to {type}")

    def windows(self, base, whole):
        base = self.cast(base, plain(*whole), strided(*whole))
        return [self.window(base, whole, self.shape) for _ in range(self.w.randint(1, 3))]

    def larger(self):
        whole = [size + self.w.randint(0, 3) for size in self.shape]
        return self.windows(self.allocate(*whole), whole)

    def transposed(self):
        n = max(self.shape) + self.w.randint(0, 1)
        base = self.cast(self.allocate(n, n), plain(n, n), type := strided(n, n))
        flipped = self.w.op(f"memref.transpose {base} (i, j) -> (j, i) : {type} to {type}")
        return [self.window(x, (n, n), self.shape) for x in (flipped, base)]

    def planes(self):
        # Of two dimensions of size 1, a type with dynamic strides does not say which is dropped.
        axis = self.w.randrange(3) if self.rows > 1 else 2
        whole, sizes = ([*self.shape[:axis], n, *self.shape[axis:]] for n in (3, 1))
        base = self.cast(self.allocate(*whole), plain(*whole), strided(*whole))
        return [self.window(base, whole, sizes, axis) for _ in "12"]

    def expanded(self):
        count = math.prod(self.shape)
        base = self.cast(self.allocate(2 * count), plain(2 * count), strided(2 * count))
        signature = f"{listed(self.shape)} : {strided(count)} into {strided(*self.shape)}"
        lines = [self.window(base, [2 * count], [count]) for _ in "12"]
        return [
            self.w.op(f"memref.expand_shape {x} [[0, 1]] output_shape {signature}") for x in lines
        ]

    def collapsed(self):
        parts = [self.rows + 1, 2, self.columns]
        groups, whole = self.w.choice(
            [
                ("[[0, 1], [2]]", [2 * parts[0], parts[2]]),
                ("[[0], [1, 2]]", [parts[0], 2 * parts[2]]),
            ]
        )
        types = f"{plain(*parts)} into {plain(*whole)}"
        merged = self.w.op(f"memref.collapse_shape {self.allocate(*parts)} {groups} : {types}")
        return self.windows(merged, whole)

    def reshaped(self):
        w, whole = self.w, [self.rows + 1, self.columns + 1]
        sizes = w.op("memref.alloca() : memref<2xindex>")
        for axis, size in enumerate(whole):
            w.line(f"affine.store {self.hidden(size)}, {sizes}[{axis}] : memref<2xindex>")
        types = f"({plain(*whole[::-1])}, memref<2xindex>) -> {plain('?', '?')}"
        x = w.op(f"memref.reshape {self.allocate(*whole[::-1])}({sizes}) : {types}")
        return self.windows(self.cast(x, plain("?", "?"), plain(*whole)), whole)

    def reinterpreted(self):
        w, views = self.w, []
        base = self.allocate(4, 5)
        for _ in "12":
            strides = w.choice([(self.columns, 1), (1, self.rows), (5, 1), (7, 2)])
            where = f"offset: [{self.index(2)}], sizes: {listed(self.shape)}"
            where += f", strides: {listed(map(self.hidden, strides))}"
            types = f"{plain(4, 5)} to {strided(*self.shape)}"
            views.append(w.op(f"memref.reinterpret_cast {base} to {where} : {types}"))
        return views

    def in_bytes(self):
        w, count, type = self.w, math.prod(self.shape), plain(*self.shape)
        memory = plain(8 * (count + 2), element="i8")
        base = w.op(f"memref.alloc() : {memory}")
        whole = w.op(
            f"memref.view {base}[{w.index_constant(0)}][] : {memory} to {plain(count + 2)}"
        )
        self.fill(whole, plain(count + 2), 1)
        shifts = [w.op(f"arith.muli {self.index(3)}, {w.index_constant(8)} : index") for _ in "12"]
        views = [w.op(f"memref.view {base}[{shift}][] : {memory} to {type}") for shift in shifts]
        return [self.cast(x, type, strided(*self.shape)) for x in views]

    def new(self, on_stack=False):
        """Views of a new buffer."""
        w = self.w
        if self.is_plain or w.chance(0.25):
            x = self.allocate(*self.shape, on_stack=on_stack)
            return [self.cast(x, plain(*self.shape), self.type)]
        ways = [self.larger, self.transposed, self.planes, self.expanded, self.collapsed]
        ways += [self.larger, self.reshaped, self.reinterpreted, self.in_bytes]
        return [self.cast(x, strided(*self.shape), self.type) for x in w.choice(ways)()]


class Program(Views):
    """Reads and writes views, and passes them through control flow."""

    def __init__(self, w, step):
        super().__init__(w)
        self.step = step

    def element(self, x):
        return f"{x}{listed(map(self.index, self.shape))} : {self.type}"

    def mix(self, *values):
        w, total = self.w, self.w.choice(self.scalars)
        for value in values:
            total = w.op(f"math.fma {value}, {self.number(w.uniform(0.3, 0.9))}, {total} : f64")
        return w.op(f"math.sin {total} : f64")

    def condition(self):
        return self.w.op(f"arith.cmpi eq, {self.index(2)}, {self.w.index_constant(0)} : index")

    def update(self, a, b):
        value = self.mix(*(self.w.op(f"memref.load {self.element(x)}") for x in (a, b)))
        self.w.line(f"memref.store {value}, {self.element(a)}")

    def sweep(self, a, b):
        w, i, j = self.w, f"%{self.w.name()}", f"%{self.w.name()}"
        w.line(f"affine.for {i} = 0 to {self.rows} {{ affine.for {j} = 1 to {self.columns} {{")
        left = w.op(f"affine.load {b}[{i}, {j} - 1] : {self.type}")
        old = w.op(f"affine.load {a}[{i}, {j}] : {self.type}")
        w.line(f"affine.store {self.mix(left, old)}, {a}[{i}, {j}] : {self.type} }} }}")

    def scatter(self, a, b):
        """The terms do not depend on the buffer, so their order does not matter."""
        w, i = self.w, f"%{self.w.name()}"
        bounds = f"({w.index_constant(0)}) to ({self.index(4)}) step ({w.index_constant(1)})"
        w.line(f"scf.parallel ({i}) = {bounds} {{")
        self.indices.append(i)
        where, term = f"{a}{listed(map(self.index, self.shape))}", self.mix()
        if w.chance(0.5):
            w.op(f"memref.atomic_rmw addf {term}, {where} : (f64, {self.type}) -> f64")
        else:
            w.op(f"memref.generic_atomic_rmw {where} : {self.type} {{")
            w.line(f"^bb0({(old := f'%{w.name()}')}: f64):")
            w.line(f"memref.atomic_yield {w.op(f'arith.addf {old}, {term} : f64')} : f64 }}")
        self.indices.pop()
        w.line("}")

    def structured(self, a, b):
        w, type = self.w, self.type
        if w.chance(0.3):
            w.line(f"linalg.add ins({b}, {a} : {type}, {type}) outs({a} : {type})")
            return
        read = w.choice([IDENTITY, IDENTITY, "affine_map<(i, j) -> (i, 0)>"])
        written = w.choice([IDENTITY, IDENTITY, "affine_map<(i, j) -> (i, 1)>"])
        inner = "parallel" if written == IDENTITY else "reduction"
        w.line(f"linalg.generic {{indexing_maps = [{IDENTITY}, {read}, {written}],")
        w.line(f'iterator_types = ["parallel", "{inner}"]}}')
        w.line(f"ins({b}, {w.choice([a, b])} : {type}, {type}) outs({a} : {type}) {{")
        x, y, old = (f"%{w.name()}" for _ in "123")
        w.line(f"^bb0({x}: f64, {y}: f64, {old}: f64):")
        w.line(f"linalg.yield {w.op(f'arith.addf {old}, {self.mix(x, y)} : f64')} : f64 }}")

    def copy(self, a, b):
        """By way of a third buffer, since a copy must not overlap its source."""
        w, type = self.w, plain(*self.shape)
        between = w.op(f"memref.alloc() : {type}")
        w.line(f"memref.copy {b}, {between} : {self.type} to {type}")
        w.line(f"memref.copy {between}, {a} : {type} to {self.type}")
        w.line(f"memref.dealloc {between} : {type}")

    def rebuilt(self, x):
        """`x`, taken apart and put together again."""
        w, (base, offset, *numbers) = self.w, self.names(6)
        w.line(f"{joined([base, offset, *numbers])} = memref.extract_strided_metadata {x}")
        w.line(f": {self.type} -> memref<f64>, {joined(['index'] * 5)}")
        sizes = [n if size == "?" else size for n, size in zip(numbers, self.sizes, strict=False)]
        where = f"offset: [{offset}], sizes: {listed(sizes)}, strides: {listed(numbers[2:])}"
        return w.op(f"memref.reinterpret_cast {base} to {where} : memref<f64> to {self.type}")

    def names(self, count=2):
        return [f"%{self.w.name()}" for _ in range(count)]

    def pick(self, pool):
        return [pool[-1 - int(self.w.expovariate(0.6)) % len(pool)] for _ in "12"]

    def compute(self, pool, depth):
        """Writes a few statements, and gives the views that are then in scope."""
        w, pool = self.w, list(pool)
        for _ in range(w.randint(1, 3)):
            a, b = self.pick(pool)
            match w.randrange(10 if depth < 2 else 7):
                case 0 if depth > 0:
                    pool += self.new()
                case 1:
                    pool.append(w.op(f"arith.select {self.condition()}, {a}, {b} : {self.type}"))
                case 2 if not self.is_plain and w.chance(0.4):
                    pool.append(self.rebuilt(a))
                case number if number < 7:
                    ways = [self.update, self.sweep, self.structured, self.scatter, self.copy]
                    w.choices(ways, [3, 2, 3, 1, 1])[0](a, b)
                case _:
                    ways = [self.counted_loop, self.while_loop, self.branch, self.switch, self.call]
                    pool += w.choices(ways, [4, 2, 2, 1, 3])[0](pool, depth + 1)
        return pool

    @property
    def pair(self):
        return joined([self.type] * 2)

    def arm(self, pool, depth):
        self.w.line(f"scf.yield {joined(self.pick(self.compute(pool, depth)))} : {self.pair} }}")

    def bindings(self, arguments, pool):
        return joined(f"{a} = {b}" for a, b in zip(arguments, self.pick(pool), strict=True))

    def counted_loop(self, pool, depth):
        w, results, carried, (i,) = self.w, self.names(), self.names(), self.names(1)
        bounds = f"{w.index_constant(0)} to {self.index(4)} step {w.index_constant(1)}"
        w.line(f"{joined(results)} = scf.for {i} = {bounds}")
        w.line(f"iter_args({self.bindings(carried, pool)}) -> ({self.pair}) {{")
        self.indices.append(i)
        self.arm(pool + carried, depth)
        self.indices.pop()
        w.line("{tad.checkpoint}" * w.chance(0.2))
        return results

    def while_loop(self, pool, depth):
        w, (last, tested, counter) = self.w, self.names(3)
        results, before, after = (self.names() for _ in "123")
        zero, one, trips = w.index_constant(0), w.index_constant(1), self.index(3)
        types, inits = f"index, {self.pair}", f"{tested} = {zero}, {self.bindings(before, pool)}"
        w.line(f"{last}, {joined(results)} = scf.while ({inits}) : ({types}) -> ({types}) {{")
        goes_on = w.op(f"arith.cmpi ult, {tested}, {trips} : index")
        passed = self.pick(self.compute(pool + before, depth)) if w.chance(0.4) else before
        w.line(f"scf.condition({goes_on}) {tested}, {joined(passed)} : {types} }} do {{")
        w.line(f"^bb0({counter}: index, {joined(f'{x}: {self.type}' for x in after)}):")
        count = w.op(f"arith.addi {counter}, {one} : index")
        yielded = self.pick(self.compute(pool + after, depth))
        w.line(f"scf.yield {count}, {joined(yielded)} : {types} }}")
        return results

    def branch(self, pool, depth):
        results = self.names()
        self.w.line(f"{joined(results)} = scf.if {self.condition()} -> ({self.pair}) {{")
        self.arm(pool, depth)
        self.w.line("else {")
        self.arm(pool, depth)
        return results

    def switch(self, pool, depth):
        results = self.names()
        self.w.line(f"{joined(results)} = scf.index_switch {self.index(3)} -> {self.pair}")
        for label in ("case 0", "case 2", "default"):
            self.w.line(f"{label} {{")
            self.arm(pool, depth)
        return results

    def call(self, pool, depth):
        w, symbol = self.w, f"@self_{self.w.name()}"
        outer = w.parts, self.scalars, self.indices
        scalar, index, *views = self.names(4)
        w.parts, self.scalars, self.indices = [], [scalar], [index]
        parameters = joined(f"{x}: {self.type}" for x in views)
        w.line(f"func.func private {symbol}({scalar}: f64, {index}: index, {parameters})")
        w.line(f"-> ({self.pair}) {{")
        w.line(f"return {joined(self.pick(self.compute(views, depth)))} : {self.pair} }}")
        self.step.functions += "\n".join([*w.parts, ""])
        w.parts, self.scalars, self.indices = outer
        results, operands = self.names(), [self.mix(), self.index(5), *self.pick(pool)]
        signature = f"(f64, index, {self.pair}) -> ({self.pair})"
        w.line(f"{joined(results)} = func.call {symbol}({joined(operands)}) : {signature}")
        return results

    def summary(self, pool):
        """A tensor that depends on each element of each view."""
        w, elements = self.w, []
        for i in range(self.rows):
            for j in range(self.columns):
                loads = [w.op(f"affine.load {x}[{i}, {j}] : {self.type}") for x in pool]
                elements.append(self.mix(*loads))
        return w.define(tuple(map(str, self.shape)), f"tensor.from_elements {joined(elements)} : $")


@kind(5, nests=True)
def buffers(w, step):
    program = Program(w, step)
    program.scalars.append(f"%{w.like(SCALAR).name}")
    first = program.new(on_stack=True) + program.new()
    last = program.compute(program.compute(first, 0), 0)
    return [program.summary(dict.fromkeys([first[0], first[-1], *last[-2:]]))]
