"""Random programs of slices, updates, loops and branches over a few tensors.

Values are used again and again after they are overwritten, so a wrong decision
to write in place, to free or to share a buffer changes a result.

aliasing.py FIRST_SEED COUNT [ELEMENT | ops]

With an integer type that kernels do not have, such as i48, each op that computes is a fallback.
With `ops`, some steps are vector transfers or read a memref.
"""

import sys

from harness.cpu.program import Program, names, types

N = 6


class Generator:
    def __init__(self, p, element):
        self.p, self.element = p, element
        self.matrices = [self.input((N, N)) for _ in range(3)]
        self.rows = [self.input((N,)) for _ in range(2)]
        self.positions = [p.size(1), p.scalar("arith.constant 4 : index")]

    def convert(self, op, x, element):
        if x.element == element:
            return x
        return self.p.define(x.shape, element, f"arith.{op} {x} : {x.type} to $T")

    def input(self, shape):
        return self.convert("trunci", self.p.input(shape, "i64"), self.element)

    def output(self):
        return self.convert("extsi", self.any(), "i64")

    def pick(self, values):
        """Mostly a recent value, which is then likely to die here."""
        return values[-min(int(self.p.rng.geometric(0.5)), len(values))]

    def any(self):
        return self.pick(self.pick([self.rows, self.matrices]))

    def add(self, *tensors):
        for tensor in tensors:
            (self.rows if len(tensor.shape) == 1 else self.matrices).append(tensor)

    def like(self, tensor):
        return self.pick(self.rows if len(tensor.shape) == 1 else self.matrices)

    def line(self):
        """A row or a column of a matrix."""
        at, size = self.pick(self.positions), self.p.sizes([N])
        if self.p.rng.integers(2):
            return f"[{at}, 0] [1, {size}] [1, 1]"
        return f"[0, {at}] [{size}, 1] [1, 1]"

    def extract(self, matrix, line):
        text = f"tensor.extract_slice {matrix}{line} : {matrix.type} to $T"
        return self.p.define((N,), self.element, text)

    def insert(self, row, matrix, line):
        text = f"tensor.insert_slice {row} into {matrix}{line} : {row.type} into $T"
        return self.p.define((N, N), self.element, text)

    def combine(self, x, y):
        op = self.p.rng.choice(["addi", "subi", "muli"])
        return self.p.define(x.shape, self.element, f"arith.{op} {x}, {y} : $T")

    def step_read(self):
        self.add(self.extract(self.pick(self.matrices), self.line()))

    def step_write(self):
        self.add(self.insert(self.pick(self.rows), self.pick(self.matrices), self.line()))

    def step_update(self):
        matrix, line = self.pick(self.matrices), self.line()
        row = self.combine(self.extract(matrix, line), self.pick(self.rows))
        self.add(row, self.insert(row, matrix, self.pick([self.line(), line])))

    def step_combine(self):
        x = self.any()
        self.add(self.combine(x, self.like(x)))

    def step_element(self):
        source, row = self.pick(self.rows), self.pick(self.rows)
        i, j = self.pick(self.positions), self.pick(self.positions)
        value = self.p.scalar(f"tensor.extract {source}[{i}] : {source.type}")
        self.add(self.p.define((N,), self.element, f"tensor.insert {value} into {row}[{j}] : $T"))

    def step_generic(self):
        def indexed(tensor):
            choices = ["i, j", "j, i"] if len(tensor.shape) == 2 else ["i", "j"]
            return tensor, str(self.p.rng.choice(choices))

        ins = [indexed(self.pick(self.matrices)), indexed(self.any())]
        body = "%m = arith.muli %a, %b : $E; %r = arith.addi %o, %m : $E"
        self.add(self.p.generic("ij", ins, [indexed(self.any())], body))

    def step_rearrange(self):
        x, out = self.any(), self.pick(self.matrices)
        op, how = ("broadcast", f"dimensions = [{self.p.rng.integers(2)}]")
        if len(x.shape) == 2:
            op, how = "transpose", "permutation = [1, 0]"
        text = f"linalg.{op} ins({x} : {x.type}) outs({out} : $T) {how}"
        self.add(self.p.define((N, N), self.element, text))

    def step_fill(self):
        self.add(self.p.full(self.any().shape, self.element, self.p.rng.integers(9)))

    def step_shift(self):
        x, size = self.pick(self.rows), self.p.sizes([N - 1])
        text = f"tensor.extract_slice {x}[0] [{size}] [1] : {x.type} to $T"
        head = self.p.define((N - 1,), self.element, text)
        head = self.pick([head, self.combine(head, head)])
        text = f"tensor.insert_slice {head} into {x}[1] [{size}] [1] : {head.type} into $T"
        self.add(self.p.define((N,), self.element, text))

    def region(self, depth, results, arguments=(), position=None):
        saved = self.matrices[:], self.rows[:], self.positions[:]
        self.add(*arguments)
        self.positions += [position] if position else []
        self.block(int(self.p.rng.integers(5)), depth + 1)
        yielded = [self.like(result) for result in results]
        self.matrices, self.rows, self.positions = saved
        return f"{names(yielded)} : {types(yielded)}"

    def control(self, depth):
        p = self.p
        inits = [self.any() for _ in range(p.rng.integers(1, 4))]
        results, carried, after = (
            [p.tensor(t.shape, self.element) for t in inits] for _ in range(3)
        )
        bound = ", ".join(f"{a} = {b}" for a, b in zip(carried, inits, strict=True))
        i, j, one, trips = p.fresh(), p.fresh(), p.size(1), p.size(p.rng.integers(4))
        kind = p.rng.choice(["for", "for", "if", "if", "while"])
        if kind == "for":
            p.emit(f"{names(results)} = scf.for {i} = %zero to {trips} step {one}")
            p.emit(f"iter_args({bound}) -> ({types(results)}) {{")
            p.emit(f"scf.yield {self.region(depth, results, carried, i)}\n}}")
        elif kind == "if":
            test = p.scalar(f"arith.cmpi slt, {self.pick(self.positions)}, {trips} : index")
            p.emit(f"{names(results)} = scf.if {test} -> ({types(results)}) {{")
            p.emit(f"scf.yield {self.region(depth, results)}\n}} else {{")
            p.emit(f"scf.yield {self.region(depth, results)}\n}}")
        else:
            signature = f"(index, {types(results)})"
            p.emit(f"{p.fresh()}, {names(results)} = scf.while ({i} = %zero, {bound})")
            p.emit(f": {signature} -> {signature} {{")
            test = p.scalar(f"arith.cmpi slt, {i}, {trips} : index")
            p.emit(f"scf.condition({test}) {i}, {names(carried)} : index, {types(carried)}")
            p.emit(f"}} do {{\n^bb0({j}: index, {', '.join(f'{t}: {t.type}' for t in after)}):")
            following = p.scalar(f"arith.addi {j}, {one} : index")
            yielded = self.region(depth, results, after, j).replace(" : ", " : index, ")
            p.emit(f"scf.yield {following}, {yielded}\n}}")
        self.add(*results)

    def block(self, length, depth):
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        for _ in range(length):
            if depth < 2 and self.p.rng.random() < 0.2:
                self.control(depth)
            else:
                steps[self.p.rng.integers(len(steps))]()


class FallbackGenerator(Generator):
    """Adds ops that the tuned back end does not know, some of which take others along."""

    def __init__(self, p, element):
        super().__init__(p, element)
        self.viewed = self.input((N,))

    def read(self):
        row, at = self.pick(self.rows), self.pick(self.positions)
        zero = self.p.scalar(f"arith.constant 0 : {self.element}")
        both = f"{row.type}, vector<2x{self.element}>"
        return self.p.scalar(f"vector.transfer_read {row}[{at}], {zero} : {both}")

    def write(self, row):
        text = f"vector.transfer_write {self.read()}, {row}[{self.pick(self.positions)}]"
        return self.p.define((N,), self.element, f"{text} : vector<2x{self.element}>, $T")

    def step_transfer(self):
        self.add(self.write(self.pick(self.rows)))

    def step_transfer_in_slice(self):
        matrix, line = self.pick(self.matrices), self.line()
        row = self.write(self.extract(matrix, line))
        self.add(row, self.insert(row, matrix, self.pick([self.line(), line])))

    def step_span(self):
        """The memref of a tensor that nothing updates, around other steps."""
        row = self.viewed
        memref = row.type.replace("tensor", "memref")
        buffer = self.p.scalar(f"bufferization.to_buffer {row} read_only : {row.type} to {memref}")
        self.block(3, 1)
        value = self.p.scalar(f"memref.load {buffer}[%zero] : {memref}")
        text = f"tensor.insert {value} into {self.pick(self.rows)}[%zero] : $T"
        self.add(self.p.define((N,), self.element, text))


def main(first, count, kind="i64"):
    for seed in range(int(first), int(first) + int(count)):
        p = Program(seed, dynamic=seed % 2 == 1, has_fallbacks=kind != "i64")
        for _ in range(4):
            generator = FallbackGenerator(p, "i64") if kind == "ops" else Generator(p, kind)
            generator.block(14, 0)
            p.output(f"seed {seed}", *(generator.output() for _ in range(4)))
        p.check([["--threads=1"]], donated=[tensor for tensor, _ in p.arguments[::2]])


if __name__ == "__main__":
    main(*sys.argv[1:])
