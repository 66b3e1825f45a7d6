"""Random steps that pass one tensor on in several places, and then update some of them."""

from harness.fuzz.regions import bindings, fresh
from harness.fuzz.straight import listed
from harness.fuzz.writer import SCALAR, kind
from harness.rules.program import names, types


class Shuffler:
    def __init__(self, w, like):
        self.w, self.like = w, like
        self.scalar = w.like(SCALAR)
        self.likes = [like] * w.choice([2, 2, 3])

    def update(self, x):
        where = listed(map(self.w.index, x.shape))
        return self.w.define(x.dims, f"tensor.insert %{self.scalar.name} into %{x.name}{where} : $")

    def condition(self):
        w = self.w
        return w.op(f"arith.cmpi eq, {w.index(2)}, {w.index_constant(0)} : index")

    def pick(self, pool):
        """Values of `pool`, mostly late ones, and often one twice."""
        return [pool[-1 - int(self.w.expovariate(0.7)) % len(pool)] for _ in self.likes]

    def shuffle(self, pool, depth):
        w, pool = self.w, list(pool)
        for _ in range(w.randint(0, 3)):
            a, b = self.pick(pool)[:2]
            match w.randrange(6 if depth < 2 else 4):
                case 0:
                    pool.append(w.apply("math.sin", w.apply("arith.addf", a, b)))
                case 1:
                    pool.append(w.apply("arith.addf", a, b))
                case 2:
                    pool.append(self.update(a))
                case 3:
                    choice = f"arith.select {self.condition()}, %{a.name}, %{b.name} : $"
                    pool.append(w.define(a.dims, choice))
                case _:
                    pool += self.enclose(pool, depth + 1)
        return self.pick(pool)

    def enclose(self, pool, depth):
        ways = [self.counted_loop, self.while_loop, self.branch, self.checkpoint, self.call]
        return self.w.choices(ways, [4, 3, 2, 1, 2])[0](pool, depth)

    def end(self, terminator, pool, depth):
        self.w.line(f"{terminator} {names(self.shuffle(pool, depth))} : {types(self.likes)} }}")

    def counted_loop(self, pool, depth):
        w = self.w
        results, carried, counter = fresh(w, self.likes), fresh(w, self.likes), w.name()
        bounds = f"{w.index_constant(0)} to {w.index(4)} step {w.index_constant(1)}"
        w.line(f"{names(results)} = scf.for %{counter} = {bounds}")
        w.line(f"iter_args({bindings(carried, self.pick(pool))}) -> ({types(results)}) {{")
        self.end("scf.yield", pool + carried, depth)
        return results

    def while_loop(self, pool, depth):
        w = self.w
        zero, one, trips = w.index_constant(0), w.index_constant(1), w.index(3)
        results, before, after = (fresh(w, self.likes) for _ in "123")
        last, tested, counter = (w.name() for _ in "123")
        carried = f"index, {types(results)}"
        w.line(
            f"%{last}, {names(results)} = scf.while (%{tested} = {zero}, "
            f"{bindings(before, self.pick(pool))}) : ({carried}) -> ({carried}) {{"
        )
        goes_on = w.op(f"arith.cmpi ult, %{tested}, {trips} : index")
        passed = self.shuffle(pool + before, depth) if w.chance(0.6) else before
        w.line(f"scf.condition({goes_on}) %{tested}, {names(passed)} : {carried} }} do {{")
        w.line(f"^bb0(%{counter}: index, {', '.join(f'%{x.name}: {x.type}' for x in after)}):")
        count = w.op(f"arith.addi %{counter}, {one} : index")
        w.line(f"scf.yield {count}, {names(self.shuffle(pool + after, depth))} : {carried} }}")
        return results

    def branch(self, pool, depth):
        results = fresh(self.w, self.likes)
        self.w.line(f"{names(results)} = scf.if {self.condition()} -> ({types(results)}) {{")
        self.end("scf.yield", pool, depth)
        self.w.line("else {")
        self.end("scf.yield", pool, depth)
        return results

    def checkpoint(self, pool, depth):
        results = fresh(self.w, self.likes)
        self.w.line(f"{names(results)} = tad.checkpoint -> {types(results)} {{")
        self.end("tad.yield", pool, depth)
        return results

    def call(self, pool, depth):
        w = self.w
        with w.step() as step:
            step.callee = f"@self_{w.name()}"
            # Each result needs a name of its own.
            picked = self.shuffle(pool, depth)
            step.results = [w.define(x.dims, f"tensor.cast %{x.name} : $ to $") for x in picked]
        # They may stand in a region, out of the sight of later steps.
        del w.scope[-len(step.results) :]
        return step.results


@kind(4, nests=True)
def shared_tensors(w, step):
    x = w.tensor(filled=True)
    pool = [w.like(x.dims), x, w.apply("math.cos", x)]
    shuffler = Shuffler(w, x)
    results = shuffler.enclose(pool, 0)
    updated = [shuffler.update(value) if w.chance(0.6) else value for value in results]
    total = w.choice(pool)
    for value in updated:
        total = w.apply("math.fma", value, w.uniform(0.2, 0.9), total)
    return [total]
