"""Random programs give the same results with and without --tad-gradient-kinds.

Usage: random_updates.py SCRATCH SEED COUNT
"""

import math
import random
import sys

from harness.kinds.programs import Function, compare, module, optimize, run

ROWS = 9


class Program(Function):
    """Sparse gradients, what is done to them, and an update of a table."""

    def __init__(self, rng, rows, columns):
        super().__init__(rng)
        self.columns = columns
        self.type = f"tensor<{rows}x{columns}xf64>"
        dims = [self.op(f"arith.constant {dim} : index") for dim in (0, 1)]
        sizes = [self.op(f"tensor.dim %table, {dim} : {self.type}") for dim in dims]
        self.width = sizes[1] if columns == "?" else columns
        dynamic = [size for size, dim in zip(sizes, (rows, columns), strict=True) if dim == "?"]
        self.empty = self.op(f"tensor.empty({', '.join(dynamic)}) : {self.type}")
        self.zeros = self.uniform(self.op("arith.constant 0.0 : f64"))
        self.positions = ["%trips"]

    def uniform(self, scalar):
        return self.op(
            f"linalg.fill ins({scalar} : f64) outs({self.empty} : {self.type}) -> {self.type}"
        )

    def scatter(self, into):
        start = self.rng.choice(self.positions)
        count = self.rng.choice([2, 3, self.rng.choice(self.positions)])
        size = count if isinstance(count, int) else "?"
        ids_type, type = f"tensor<{size}xindex>", f"tensor<{size}x{self.columns}xf64>"
        ids = self.op(
            f"tensor.extract_slice %ids[{start}] [{count}] [1] : tensor<8xindex> to {ids_type}"
        )
        values = self.op(
            f"tensor.extract_slice %other[{start}, 0] [{count}, {self.width}] [1, 1]"
            f" : {self.type} to {type}"
        )
        return self.op(
            f"tad.scatter_add {values} into {into}[{ids}] coordinates [-1, 1] index_dims [0]"
            f" : ({type}, {self.type}, {ids_type}) -> {self.type}"
        )

    def slice(self, into):
        row = f"tensor<{self.columns}xf64>"
        place = f"[{self.rng.choice(self.positions)}, 0] [1, {self.width}] [1, 1]"
        old, more = (
            self.op(f"tensor.extract_slice {source}{place} : {self.type} to {row}")
            for source in (into, "%other")
        )
        new = self.op(f"arith.addf {old}, {more} : {row}")
        return self.op(f"tensor.insert_slice {new} into {into}{place} : {row} into {self.type}")

    def accumulate(self, into, depth=2):
        def body(position, carried):
            self.positions.append(position)
            result = self.accumulate(carried, depth - 1)
            self.positions.pop()
            return result

        def inner():
            return self.accumulate(into, depth - 1)

        choices = [self.scatter, self.scatter, self.slice]
        if depth:
            other = self.rng.choice([inner, lambda: into])
            choices += [
                lambda _: self.accumulate(inner(), depth - 1),
                lambda _: self.binary("arith.addf", self.sparse(depth - 1), into),
                lambda _: self.loop(self.rng.choice(self.positions), into, self.type, body),
                lambda _: self.loop("%trips", into, self.type, body),
                lambda _: self.branch(self.condition(), self.type, inner, other),
            ]
        return self.rng.choice(choices)(into)

    def condition(self):
        one = self.op("arith.constant 1 : index")
        return self.op(f"arith.cmpi ne, {self.rng.choice(self.positions)}, {one} : index")

    def binary(self, name, a, b, type=None):
        if type or self.rng.random() < 0.5:
            return self.op(f"{name} {a}, {b} : {type or self.type}")
        return self.map(lambda x, y: self.binary(name, x, y, "f64"), a, b)

    def map(self, body, *values):
        inputs = [(value, self.type, "i, j") for value in values]
        return self.generic(inputs, (self.empty, self.type, "i, j"), lambda *e: body(*e[:-1]))

    def norm(self, gradient):
        combine, term = self.rng.choice([("addf", "mulf"), ("maximumf", "minimumf")])

        def body(x, y, running):
            element = self.binary(f"arith.{term}", x, y, "f64")
            return self.binary(f"arith.{combine}", running, element, "f64")

        start = self.op("arith.constant dense<-0.5> : tensor<f64>")
        inputs = [(gradient, self.type, "i, j")] * 2
        total = self.generic(inputs, (start, "tensor<f64>", ""), body, ("reduction",) * 2)
        return self.generic([(total, "tensor<f64>", "")], (self.empty, self.type, "i, j"), first)

    def dense(self):
        return self.rng.choice(
            [
                lambda: "%table",
                lambda: self.uniform("%rate"),
                lambda: self.op(f"math.exp %other : {self.type}"),
                lambda: self.generic(
                    [("%table", self.type, "i, 0")], (self.empty, self.type, "i, j"), first
                ),
            ]
        )()

    def sparse(self, depth):
        if not depth:
            return self.scatter(self.zeros)
        g = (
            self.accumulate(self.zeros, depth)
            if self.rng.random() < 0.5
            else self.sparse(depth - 1)
        )

        def mixed(x, y, scale):
            return self.binary("arith.subf", self.binary("arith.mulf", x, scale, "f64"), y, "f64")

        def chosen(x, y, scale):
            test = self.op(f"arith.cmpf olt, {scale}, %rate : f64")
            return self.op(f"arith.select {test}, {x}, {y} : f64")

        product = self.rng.choice(["arith.mulf", "tad.chain_mul"])
        pair = self.rng.choice(["arith.addf", "arith.subf", "arith.mulf", "arith.maximumf"])
        unary = self.rng.choice(["arith.negf", "math.tanh", "math.absf"])
        return self.rng.choice(
            [
                lambda: g,
                lambda: self.binary(product, self.dense(), g),
                lambda: self.binary("arith.divf", g, self.dense()),
                lambda: self.binary(pair, g, self.sparse(depth - 1)),
                lambda: self.binary(product, g, self.norm(g)),
                lambda: self.op(f"{unary} {g} : {self.type}"),
                lambda: self.map(mixed, g, self.sparse(0), self.dense()),
                lambda: self.map(chosen, g, self.rng.choice([g, self.sparse(0)]), self.dense()),
            ]
        )()

    def repack(self, gradient):
        """Nothing that `sparse` builds is dense, so this causes no remark."""
        type, rows = f"tensor<?x{self.columns}xf64>", self.name()
        self.lines.append(
            f"{rows}:2 = tad.unpack_rows {gradient} : {self.type} -> tensor<?xi64>, {type}"
        )
        ids = self.op(f"arith.index_cast {rows}#0 : tensor<?xi64> to tensor<?xindex>")
        squares = self.binary("arith.mulf", f"{rows}#1", f"{rows}#1", type)
        return self.op(
            f"tad.scatter_add {squares} into %table[{ids}] coordinates [-1, 1] index_dims [0]"
            f" : ({type}, {self.type}, tensor<?xindex>) -> {self.type}"
        )

    def reread(self, gradient):
        type = f"tensor<8x{self.columns}xf64>"
        sizes, more = (f"sizes({self.width})", ", index") if self.columns == "?" else ("", "")
        place = "[%ids] coordinates [-1, 1] index_dims [0]"
        rows = self.op(
            f"tad.gather {gradient}{place} {sizes} : ({self.type}, tensor<8xindex>{more}) -> {type}"
        )
        return self.op(
            f"tad.scatter_add {rows} into %table{place}"
            f" : ({type}, {self.type}, tensor<8xindex>) -> {self.type}"
        )

    def finish(self):
        g = self.sparse(self.rng.randint(1, 3))
        return self.rng.choice(
            [
                lambda: g,
                lambda: self.repack(g),
                lambda: self.repack(g),
                lambda: self.reread(g),
                lambda: self.reread(self.op(f"math.exp {g} : {self.type}")),
                lambda: self.binary("arith.subf", "%table", g),
                lambda: self.binary("arith.subf", g, "%table"),
                lambda: self.op(f"math.cos {g} : {self.type}"),
            ]
        )()


def first(element, _):
    return element


def close(a, b):
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9)


def check(rng, scratch, count, rows, columns):
    programs = [Program(rng, rows, columns) for _ in range(count)]
    functions = [(program, program.finish()) for program in programs]
    type = programs[0].type
    arguments = {"%table": type, "%other": type, "%ids": "tensor<8xindex>"}
    arguments |= {"%rate": "f64", "%trips": "index"}
    stacked = f"tensor<{rows if rows == '?' else rows * count}x{columns}xf64>"
    text = module(functions, arguments, type, stacked)
    inputs = [[[rng.uniform(low, 2) for _ in "ab"] for _ in range(ROWS)] for low in (0.5, -2)]
    inputs += [[rng.randint(-1, ROWS - 1) for _ in range(8)], 1.25, 3]
    got = run(optimize(text, "--tad-gradient-kinds"), inputs, scratch, "d")
    compare(functions, run(text, inputs, scratch, "d"), got, close)


def main(scratch, seed, count):
    rng = random.Random(int(seed))
    for rows, columns in [(ROWS, 2), ("?", "?")]:
        check(rng, scratch, int(count), rows, columns)


if __name__ == "__main__":
    main(*sys.argv[1:])
