"""Random programs give the same results with and without --tad-fold-negation.

Usage: random_negations.py SCRATCH SEED COUNT
"""

import math
import random
import re
import sys

from harness.kinds.programs import Function, compare, module, optimize, run


class Program(Function):
    """Mostly ops that signs pass through, with many negations and shared values."""

    def __init__(self, rng, element):
        super().__init__(rng)
        self.element, self.type = element, f"tensor<3x3x{element}>"
        self.suffix = element[0]
        self.values = ["%x", "%y", "%z"]

    def pick(self):
        return self.rng.choice(self.values[-3:] if self.rng.random() < 0.8 else self.values)

    def literal(self, choices=(0, 1, -2, 3)):
        value = self.rng.choice(choices)
        return float(value) if self.suffix == "f" else value

    def constant(self):
        return self.op(f"arith.constant dense<{self.literal()}> : {self.type}")

    def empty(self):
        return self.op(f"tensor.empty() : {self.type}")

    def filled(self):
        scalar = self.op(f"arith.constant {self.literal((0, 0, 2))} : {self.element}")
        return self.named("fill", scalar, self.element, self.empty())

    def named(self, name, inputs, types, init, suffix=None):
        suffix = suffix or f"-> {self.type}"
        return self.op(f"linalg.{name} ins({inputs} : {types}) outs({init} : {self.type}) {suffix}")

    def negate(self, value, type):
        if self.suffix == "f":
            return self.op(f"arith.negf {value} : {type}")
        zero = self.op(f"arith.constant {'dense<0>' if type == self.type else 0} : {type}")
        return self.op(f"arith.subi {zero}, {value} : {type}")

    def arithmetic(self, a, b, type):
        roll = self.rng.random()
        if roll < 0.35:
            return self.negate(a, type)
        if roll < 0.55 and self.suffix == "f":
            name = self.rng.choice(["sin", "cos", "tanh", "absf", "floor", "ceil", "atan", "erf"])
            return self.op(f"math.{name} {a} : {type}")
        names = ["addf", "subf", "mulf", "mulf", "maximumf", "minimumf"]
        if self.suffix == "i":
            names = ["addi", "subi", "muli", "muli", "maxsi", "xori"]
        return self.op(f"arith.{self.rng.choice(names)} {a}, {b} : {type}")

    def elementwise(self):
        other = self.constant() if self.rng.random() < 0.2 else self.pick()
        return self.arithmetic(self.pick(), other, self.type)

    def negation(self):
        return self.negate(self.pick(), self.type)

    def quotient(self):
        # A sum's zero may change its sign, so no sum is a divisor.
        divisor = self.negate("%z", self.type) if self.rng.random() < 0.5 else "%z"
        name = self.rng.choice(["divf", "remf"] if self.suffix == "f" else ["divsi"])
        return self.op(f"arith.{name} {self.pick()}, {divisor} : {self.type}")

    def selection(self):
        test = "cmpf olt" if self.suffix == "f" else "cmpi slt"
        mask = self.op(f"arith.{test}, {self.pick()}, {self.pick()} : {self.type}")
        other = self.rng.choice([self.pick, self.constant])()
        return self.op(f"arith.select {mask}, {self.pick()}, {other} : tensor<3x3xi1>, {self.type}")

    def fused(self):
        def body(*elements):
            scalars = list(elements)
            for _ in range(self.rng.randint(1, 3)):
                scalars.append(self.arithmetic(scalars[-1], self.rng.choice(scalars), self.element))
            return scalars[-1]

        inputs = [(self.pick(), self.type, self.rng.choice(["i, j", "j, i", "0, j"])) for _ in "ab"]
        if self.rng.random() < 0.3:
            return self.generic(inputs, (self.pick(), self.type, "i, j"), body)
        init = self.rng.choice([self.empty, self.pick])()
        return self.generic(inputs, (init, self.type, "i, j"), lambda a, b, _: body(a, b))

    def reduction(self):
        names = ["addf", "subf", "mulf", "maximumf"] if self.suffix == "f" else ["addi", "minsi"]

        def body(a, b, running):
            pair = [running, self.arithmetic(a, b, self.element)]
            self.rng.shuffle(pair)
            return self.op(f"arith.{self.rng.choice(names)} {', '.join(pair)} : {self.element}")

        inputs = [(self.pick(), self.type, "i, k"), (self.pick(), self.type, "k, j")]
        init = (self.rng.choice([self.filled, self.pick])(), self.type, "i, j")
        return self.generic(inputs, init, body, ("parallel", "parallel", "reduction"))

    def library(self):
        name = self.rng.choice(["matmul", "add", "sub", "mul", "transpose"])
        if name == "transpose":
            return self.named(name, self.pick(), self.type, self.empty(), "permutation = [1, 0]")
        init = self.rng.choice([self.filled, self.pick])() if name == "matmul" else self.empty()
        return self.named(name, f"{self.pick()}, {self.pick()}", f"{self.type}, {self.type}", init)

    def slices(self):
        row = f"tensor<3x{self.element}>"
        read = self.op(
            f"tensor.extract_slice {self.pick()}[1, 0] [1, 3] [1, 1] : {self.type} to {row}"
        )
        return self.op(
            f"tensor.insert_slice {read} into {self.pick()}[0, 2] [3, 1] [1, 1]"
            f" : {row} into {self.type}"
        )

    def nested(self, *more):
        outer = self.values
        self.values = [*outer, *more]
        result = self.grow(self.rng.randint(1, 3), nest=self.rng.random() < 0.2)
        self.values = outer
        return result

    def control(self):
        if self.rng.random() < 0.4:
            return self.branch("%flag", self.type, self.nested, self.nested)
        init = self.rng.choice([self.pick, self.pick, self.constant])()
        return self.loop("%trips", init, self.type, lambda _, carried: self.nested(carried))

    def grow(self, steps, nest=True):
        makers = [self.negation] * 4 + [self.elementwise] * 5
        makers += [self.quotient, self.selection, self.fused, self.reduction, self.library]
        makers += [self.slices] + [self.control] * (2 if nest else 0)
        for _ in range(steps):
            self.values.append(self.rng.choice(makers)())
        return self.values[-1]


def count_negations(text):
    """In each function but the last, which is main."""
    counts = []
    for function in text.split("func.func")[1:-1]:
        zeros = re.findall(r"(%\w+) = arith.constant (?:0 |dense<0>)", function)
        minuends = re.findall(r"arith.subi (%\w+)", function)
        counts.append(function.count("arith.negf") + sum(m in zeros for m in minuends))
    return counts


def equal(a, b):
    return a == b or (math.isnan(a) and math.isnan(b))


def identical(a, b):
    return equal(a, b) and (a != 0 or math.copysign(1, a) == math.copysign(1, b))


def check(rng, scratch, count, element, code, modes):
    programs = [Program(rng, element) for _ in range(count)]
    functions = [(program, program.grow(rng.randint(3, 12))) for program in programs]
    type = programs[0].type
    arguments = {"%x": type, "%y": type, "%z": type, "%trips": "index", "%flag": "i1"}
    text = optimize(module(functions, arguments, type, f"tensor<{3 * count}x3x{element}>"))
    edge = -(2**31) if element == "i32" else 0.625
    inputs = [[[0, 1, -1], [2, edge, 0], [-3, 1, 2]], [[0, 1, 1], [-2, 3, 1], [edge, 0, 2]]]
    inputs += [[[2, -2, 3], [4, 2, -3], [5, 2, -4]], 3, rng.randint(0, 1)]
    want, before = run(text, inputs, scratch, code), count_negations(text)
    for flag, agree in modes.items():
        folded = optimize(text, flag)
        after = count_negations(folded)
        compare(functions, before, after, lambda a, b: b <= a)
        assert sum(after) < sum(before)
        compare(functions, want, run(folded, inputs, scratch, code), agree)


def main(scratch, seed, count):
    rng, flag = random.Random(int(seed)), "--tad-fold-negation"
    check(rng, scratch, int(count), "f64", "d", {flag: equal, f"{flag}=signed-zeros": identical})
    check(rng, scratch, int(count) // 2, "i32", "i", {flag: equal})


if __name__ == "__main__":
    main(*sys.argv[1:])
