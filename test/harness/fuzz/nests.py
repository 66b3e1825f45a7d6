"""Random nests of loops over elements, with affine subscripts, with and without dependences."""

from collections import namedtuple

from harness.fuzz.writer import SCALAR, kind

# `name` is an index from `low` to `high`. The loop makes no trip if `low` is greater.
Counter = namedtuple("Counter", "name low high")
SHAPES = [(40,), (9, 10), (10, 9), (5, 36), (5, 5, 6)]
COMBINERS = ["addf"] * 12 + ["subf", "subf", "maximumf", "minnumf"]


class Nest:
    """Writes one nest. `state` has the current name of each array and accumulator."""

    def __init__(self, w):
        self.w, self.counters, self.last_position = w, [], {}
        self.dynamic = w.choice([0, 0, 0.5, 1])
        self.inputs = [self.array() for _ in range(w.randint(1, 3))]
        self.outputs = [self.array() for _ in range(w.choice([0, 1, 1, 1, 2]))]
        self.sums = [w.like(SCALAR) for _ in range(w.choice([0, 0, 1]) if self.outputs else 1)]
        self.state = {n: f"%{x.name}" for n, x in enumerate(self.outputs + self.sums)}
        self.types = {n: x.type for n, x in enumerate(self.outputs + self.sums)}
        self.scalars = [f"%{w.like(SCALAR).name}"]

    def array(self):
        w = self.w
        dims = tuple("?" * w.chance(self.dynamic) + str(size) for size in w.choice(SHAPES))
        return w.recent(lambda value: value.is_float and value.dims == dims) or w.argument(dims)

    def number(self, value):
        if not self.w.chance(self.dynamic / 2):
            return self.w.index_constant(value)
        given = self.w.argument(SCALAR, "index", value, value)
        self.w.unbatched.add(given.name)
        return f"%{given.name}"

    def subscript(self, size, counters):
        """The name of an index that is seldom out of range."""
        w = self.w
        terms = [(w.choice([1, 1, 1, 1, -1, 2]), counter) for counter in counters]
        if len(terms) == 2 and w.chance(0.6):
            inner = counters[1]
            terms = [(inner.high - inner.low + 1, counters[0]), (1, inner)]
        low = sum(min(c * x.low, c * x.high) for c, x in terms)
        room = size - 1 - sum(max(c * x.low, c * x.high) for c, x in terms) + low
        offset = -low + min(max(room, 0), w.choice([0, 0, 0, 1, 1, 2, room % 99]))
        is_empty = any(counter.low > counter.high for counter in self.counters)
        if w.chance(0.3 if is_empty else 0.002):
            offset += w.choice([-size, size])
        index = self.number(offset) if w.chance(0.3) else w.index_constant(offset)
        for factor, counter in terms:
            product = w.op(f"arith.muli {counter.name}, {w.index_constant(factor)} : index")
            index = w.op(f"arith.addi {index}, {product} : index")
        if room < 0:
            index = w.op(f"arith.remui {index}, {w.index_constant(size)} : index")
        return index

    def position(self, array, leaves_out):
        w = self.w
        counters = [counter for counter in self.counters if not w.chance(leaves_out)]
        groups = [[] for _ in array.shape]
        for counter in sorted(counters, key=lambda x: x.low - x.high):
            span = counter.high - counter.low
            free = [g for g, n in zip(groups, array.shape, strict=True) if not g and span < n]
            w.choice(free or groups).append(counter)
        groups = [sorted(group, key=self.counters.index) for group in groups]
        return ", ".join(map(self.subscript, array.shape, groups))

    def read(self):
        w = self.w
        if w.chance(0.25):
            return w.choice(self.scalars[-3:])
        if w.chance(0.05):
            integer = w.op(f"arith.index_cast {w.choice(self.counters).name} : index to i64")
            return w.op(f"arith.sitofp {integer} : i64 to f64")
        if self.outputs and w.chance(0.2):
            n = w.randrange(len(self.outputs))
            where = self.last_position.get(n) if w.chance(0.5) else None
            where = where or self.position(self.outputs[n], 0.2)
            return w.op(f"tensor.extract {self.state[n]}[{where}] : {self.types[n]}")
        array = w.choice(self.inputs)
        where = self.position(array, 0.25)
        if len(array.shape) == 1 and w.chance(0.15):
            ids = w.argument(array.dims, "index", 0, array.shape[0] - 1)
            where = w.op(f"tensor.extract %{ids.name}[{where}] : {ids.type}")
        return w.op(f"tensor.extract %{array.name}[{where}] : {array.type}")

    def condition(self):
        w = self.w
        if w.chance(0.5):
            bound = w.index_constant(w.randint(1, 4))
            return w.op(f"arith.cmpi slt, {w.choice(self.counters).name}, {bound} : index")
        return w.op(f"arith.cmpf ogt, {self.read()}, %{w.constant(SCALAR, 0.123).name} : f64")

    def term(self, depth=2):
        w = self.w
        if not depth or w.chance(0.25):
            return self.read()
        if w.chance(0.2):
            return w.op(f"math.sin {self.term(depth - 1)} : f64")
        if w.chance(0.1):
            result = f"%{w.name()}"
            w.line(f"{result} = scf.if {self.condition()} -> f64 {{")
            w.line(f"scf.yield {self.term(depth - 1)} : f64 }} else {{")
            w.line(f"scf.yield {self.read()} : f64 }}")
            return result
        op = w.choice(["mulf", "mulf", "addf", "subf"])
        return w.op(f"arith.{op} {self.term(depth - 1)}, {self.term(depth - 1)} : f64")

    def update(self, old, combiner):
        w = self.w
        new = w.op(f"arith.{combiner} {old}, {self.term()} : f64")
        if w.chance(0.1):
            new = w.op(f"arith.select {self.condition()}, {new}, {old} : f64")
        return w.op(f"math.tanh {new} : f64") if w.chance(0.05) else new

    def store(self):
        w = self.w
        n, updates = w.randrange(len(self.outputs)), w.chance(0.5)
        where = self.last_position.get(n) if w.chance(0.4) else None
        where = where or self.position(self.outputs[n], 0.3 if updates else 0.02)
        self.last_position[n] = where
        if updates:
            old = w.op(f"tensor.extract {self.state[n]}[{where}] : {self.types[n]}")
            value = self.update(old, w.choice(COMBINERS))
        else:
            value = self.term()
        self.state[n] = w.op(
            f"tensor.insert {value} into {self.state[n]}[{where}] : {self.types[n]}"
        )

    def accumulate(self):
        n = self.w.choice([n for n in self.state if self.types[n] == "f64"])
        self.state[n] = self.update(self.state[n], self.w.choice(COMBINERS))

    def region(self, start, write):
        """Writes a region that yields the whole state, and forgets what it defined."""
        w, scalars, positions = self.w, list(self.scalars), dict(self.last_position)
        self.state = dict(start)
        write()
        types = ", ".join(self.types[n] for n in self.state)
        w.line(f"scf.yield {', '.join(self.state.values())} : {types} }}")
        self.scalars, self.last_position = scalars, positions

    def fresh(self):
        return {n: f"%{self.w.name()}" for n in self.state}

    def branch(self):
        w, before, results = self.w, self.state, self.fresh()
        types = ", ".join(self.types[n] for n in before)
        w.line(f"{', '.join(results.values())} = scf.if {self.condition()} -> ({types}) {{")
        self.region(before, self.statement)
        w.line("else {")
        self.region(before, self.statement if w.chance(0.4) else lambda: None)
        self.state = results

    def statement(self):
        has_sums = len(self.state) > len(self.outputs)
        if has_sums and (not self.outputs or self.w.chance(0.6)):
            self.accumulate()
        else:
            self.store()

    def body(self):
        w = self.w
        for _ in range(w.choice([1, 1, 1, 2, 2, 3])):
            if w.chance([0, 0.7, 0.25, 0][len(self.counters)]):
                self.inner_loop()
            elif w.chance(0.12):
                self.branch()
            else:
                self.statement()

    def inner_loop(self):
        if self.w.chance(0.7):
            return self.loop()
        n = len(self.types)
        self.types[n] = "f64"
        self.state = self.state | {n: self.read()}
        self.loop()
        self.scalars.append(self.state.pop(n))
        return self.statement()

    def bounds(self):
        """The lower bound, the upper bound and the step, and the range of the counter."""
        w = self.w
        low, step = w.choice([0, 0, 0, 1, 2, -1]), w.choice([1, 1, 1, 1, 2])
        is_long = len(self.counters) < 2 and all(x.high < 9 for x in self.counters)
        trips = 17 if is_long and w.chance(0.3) else w.choice([4, 4, 4, 4, 5, 5, 1])
        if w.chance(0.02 + self.dynamic / 8):
            trips = w.choice([0, -2])
        high = low + (trips - 1) * step
        first, end = self.number(low), self.number(high + 1)
        if self.counters and w.chance(0.12):
            outer = w.choice(self.counters)
            if w.chance(0.5):
                end, high = outer.name, outer.high - 1
            else:
                first, low = outer.name, outer.low
        return [first, end, w.index_constant(step)], low, high

    def loop(self):
        w, before, results, arguments = self.w, self.state, self.fresh(), self.fresh()
        bounds, low, high = self.bounds()
        counter, is_narrow = f"%{w.name()}", w.chance(0.15)
        if is_narrow:
            bounds = [w.op(f"arith.index_cast {bound} : index to i32") for bound in bounds]
        carried = ", ".join(f"{arguments[n]} = {before[n]}" for n in before)
        w.line(
            f"{', '.join(results.values())} = scf.for {counter} = {bounds[0]} to {bounds[1]}"
            f" step {bounds[2]} iter_args({carried})"
            f" -> ({', '.join(self.types[n] for n in before)}){' : i32' * is_narrow} {{"
        )
        if is_narrow:
            counter = w.op(f"arith.index_cast {counter} : i32 to index")
        self.counters.append(Counter(counter, low, high))
        self.region(arguments, self.body)
        self.counters.pop()
        self.state = results


@kind(5, nests=True)
def loop_nest(w, step):
    nest = Nest(w)
    nest.loop()
    results = []
    for name, like in zip(nest.state.values(), nest.outputs + nest.sums, strict=True):
        results.append(w.define(like.dims, f"math.atan {name} : $"))
    return results
