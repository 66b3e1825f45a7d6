"""Random expressions on integers of every width, which often wrap around."""

from dataclasses import dataclass

import numpy as np

from harness.rules.row import Value

WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}
EXTREMA = ["maxsi", "maxui", "minsi", "minui"]
ARITHMETIC = ["addi", "addi", "subi", "muli", "muli", "andi", "ori", "xori", *EXTREMA]
DIVISIONS = ["divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"]
PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]


def wrap(number, element):
    half = 1 << WIDTHS[element] - 1
    return (number + half) % (2 * half) - half


def largest(element):
    return (1 << WIDTHS[element] - 1) - 1


def telling_number(below, element):
    """Small, or near where some type wraps, or any. `below(n)` draws from 0 to n - 1."""
    width = WIDTHS[element]
    powers = [1 << n for n in (7, 8, 15, 16, 31, 32) if n < width] or [0]
    options = [
        below(10),
        below(10) - 5,
        largest(element) - below(2),
        largest(element) + below(3),
        powers[below(len(powers))] + below(5) - 1,
        below(1 << 32) << 32 | below(1 << 32),
    ]
    return wrap(options[below(len(options))], element)


@dataclass(frozen=True)
class Integer(Value):
    """As an argument, it ranges over its whole type."""

    def number(self, below):
        return telling_number(below, self.element)

    def draw(self, random):
        numbers = [self.number(lambda n: int(random.integers(n))) for _ in np.ndindex(*self.shape)]
        dtype = bool if self.element == "i1" else f"int{WIDTHS[self.element]}"
        return np.array(numbers).astype(dtype).reshape(self.shape)


class Extreme(Integer):
    """As an argument, it is small or about to wrap."""

    def number(self, below):
        return below(5) if below(3) else largest(self.element) - below(2)


class Integers:
    """Writes integers of one shape. Each op of an expression is a step, which shrinking can cut."""

    def __init__(self, w, dims=None):
        self.w, self.dims = w, dims

    def element(self):
        return self.w.choices(list(WIDTHS), [1, 4, 2, 3, 2, 4])[0]

    def wide_element(self):
        return self.w.choice(["i8", "i8", "i16", "i32", "i64", "index", "index"])

    def variable(self, element, sort=Integer):
        value = sort(self.w.name(), self.dims, element, 0, 0)
        self.w.values[value.name] = value
        return value

    def define(self, element, text):
        value = self.variable(element)
        self.w.line(f"%{value.name} = {text.replace('$', value.type)}")
        return value

    def argument(self, element, sort=Integer):
        value = self.variable(element, sort)
        if self.w.chance(0.15):
            self.w.unbatched.add(value.name)
        return value

    def constant(self, element, number=None):
        number = telling_number(self.w.randrange, element) if number is None else number
        return self.w.constant(self.dims, wrap(number, element), element)

    def operands(self, a, b):
        b = b if isinstance(b, Value) else self.constant(a.element, b)
        return f"%{a.name}, %{b.name} : {a.type}"

    def apply(self, op, a, b):
        """A number stands for a constant."""
        return self.define(a.element, f"arith.{op} {self.operands(a, b)}")

    def compare(self, predicate, a, b):
        return self.define("i1", f"arith.cmpi {predicate}, {self.operands(a, b)}")

    def select(self, condition, a, b):
        return self.define(
            a.element, f"arith.select %{condition.name}, %{a.name}, %{b.name} : {condition.type}, $"
        )

    def cast(self, x, element, is_signed=None):
        is_signed = self.w.chance(0.5) if is_signed is None else is_signed
        if x.element == element:
            return x
        if "index" in (x.element, element):
            op = "index_cast" if is_signed else "index_castui"
        elif WIDTHS[element] < WIDTHS[x.element]:
            op = "trunci"
        else:
            op = "extsi" if is_signed else "extui"
        return self.define(element, f"arith.{op} %{x.name} : {x.type} to $")

    def expression(self, element=None, depth=2):
        w, element = self.w, element or self.element()
        forms = {self.arithmetic: 6, self.conversion: 3, self.round_trip: 2, self.choice: 1}
        if element == "i1":
            forms |= {self.comparison: 20}
        else:
            forms |= {self.division: 2, self.shift: 2}
        form = w.choices(list(forms), forms.values())[0] if depth else self.leaf
        visible = len(w.scope)
        with w.step() as step:
            step.results = [form(element, max(depth - w.choice([1, 1, 2]), 0))]
        # It may stand in a region, out of the sight of later steps.
        del w.scope[visible:]
        if not step.parts:
            w.parts.pop()
        elif len(step.parts) == 1 and not isinstance(step.parts[0], str):
            w.parts[-1] = step.parts[0]
        return step.results[0]

    def operand(self, element, depth):
        return self.constant(element) if self.w.chance(0.5) else self.expression(element, depth)

    def leaf(self, element, depth):
        """An argument, or a value in scope, such as a loop's counter."""
        found = self.w.recent(lambda value: not value.is_float and value.dims == self.dims)
        return self.cast(found, element) if found and self.w.chance(0.5) else self.argument(element)

    def arithmetic(self, element, depth):
        a = self.expression(element, depth)
        b = a if self.w.chance(0.1) else self.operand(element, depth)
        return self.apply(self.w.choice(ARITHMETIC), *self.w.sample([a, b], 2))

    def conversion(self, element, depth):
        return self.cast(self.expression(depth=depth), element)

    def round_trip(self, element, depth):
        is_signed = self.w.choice([True, False, None])
        there = self.cast(self.expression(element, depth), self.element(), is_signed)
        return self.cast(there, element, is_signed)

    def comparison(self, element, depth):
        a = self.expression(depth=depth)
        return self.compare(self.w.choice(PREDICATES), a, self.operand(a.element, depth))

    def choice(self, element, depth):
        arms = self.expression(element, depth), self.operand(element, depth)
        return self.select(self.expression("i1", depth), *arms)

    def division(self, element, depth):
        """Now and then by a divisor that may be 0 or -1."""
        w, a = self.w, self.expression(element, depth)
        if w.chance(0.5):
            b = w.choice([1, 2, 3, 4, 7, -2, -3, largest(element), largest(element) + 1])
        else:
            b = self.expression(element, depth)
            if w.chance(0.9):
                b = self.apply("ori", self.apply("andi", b, -5), w.choice([1, 2]))
        return self.apply(w.choice(DIVISIONS), a, b)

    def shift(self, element, depth):
        w, a, width = self.w, self.expression(element, depth), WIDTHS[element]
        amount = w.choice([1, width - 1, w.randrange(width)])
        if w.chance(0.3):
            amount = self.apply("andi", self.expression(element, depth), width - 1)
        return self.apply(w.choice(["shli", "shrsi", "shrui"]), a, amount)

    def to_float(self, x):
        """A float of modest size, which shows either the high bits of `x` or all of them."""
        w, scale = self.w, 2.0 ** (1 - WIDTHS[x.element])
        if x.element == "index":
            x = self.cast(x, "i64")
        op = w.choice(["sitofp", "uitofp"])
        if WIDTHS[x.element] > 8 and w.chance(0.7):
            x, op, scale = self.apply(w.choice(["remsi", "remui"]), x, 251), "sitofp", 2.0**-7
        whole = w.define(self.dims, f"arith.{op} %{x.name} : {x.type} to $")
        return w.apply("arith.mulf", whole, scale)
