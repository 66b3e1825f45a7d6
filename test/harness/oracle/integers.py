"""The ops of `arith` and `math` on integers. An integer is kept signed, so that true is -1."""

import math
import operator

from .floats import rounded
from .interpreter import BadDivision, Undefined, each, handles


def signed(x, width):
    half = 1 << width - 1
    return (x + half) % (2 * half) - half


def unsigned(x, width):
    return x % (1 << width)


def toward_zero(a, b):
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def upward(a, b):
    return -(-a // b)


# How each op reads the bits of its operands, and what it then computes, before that wraps.
DIVISIONS = {
    "arith.divsi": (signed, toward_zero),
    "arith.divui": (unsigned, operator.floordiv),
    "arith.remsi": (signed, lambda a, b: a - b * toward_zero(a, b)),
    "arith.remui": (unsigned, operator.mod),
    "arith.ceildivsi": (signed, upward),
    "arith.ceildivui": (unsigned, upward),
    "arith.floordivsi": (signed, operator.floordiv),
}
SHIFTS = {
    "arith.shli": (unsigned, operator.lshift),
    "arith.shrsi": (signed, operator.rshift),
    "arith.shrui": (unsigned, operator.rshift),
}
FUNCTIONS = {
    **DIVISIONS,
    **SHIFTS,
    "arith.addi": (signed, operator.add),
    "arith.subi": (signed, operator.sub),
    "arith.muli": (signed, operator.mul),
    "arith.andi": (signed, operator.and_),
    "arith.ori": (signed, operator.or_),
    "arith.xori": (signed, operator.xor),
    "arith.maxsi": (signed, max),
    "arith.maxui": (unsigned, max),
    "arith.minsi": (signed, min),
    "arith.minui": (unsigned, min),
    "arith.extsi": (signed, int),
    "arith.extui": (unsigned, int),
    "arith.trunci": (signed, int),
    "arith.index_cast": (signed, int),
    "arith.index_castui": (unsigned, int),
    "math.absi": (signed, abs),
    "math.ctpop": (unsigned, int.bit_count),
}


def compute(name, operands, width, result_width):
    read, function = FUNCTIONS[name]
    operands = [read(x, width) for x in operands]
    if name in DIVISIONS and (operands[1] == 0 or operands == [-(1 << width - 1), -1]):
        raise BadDivision
    if name in SHIFTS and not 0 <= operands[1] < width:
        raise Undefined("a shift by the width or more")
    return signed(function(*operands), result_width)


@handles(*FUNCTIONS)
def function(frame, op, *operands):
    widths = op.operand_types[0].width, op.type.width
    return each(lambda *scalars: compute(op.name, scalars, *widths), *operands)


@handles("arith.sitofp", "arith.uitofp")
def to_float(frame, op, value):
    read = signed if op.name == "arith.sitofp" else unsigned
    return rounded(op.type, each(lambda x: float(read(x, op.operand_types[0].width)), value))


@handles("arith.fptosi", "arith.fptoui")
def from_float(frame, op, value):
    read = signed if op.name == "arith.fptosi" else unsigned

    def convert(x):
        if not math.isfinite(x) or read(whole := int(float(x)), op.type.width) != whole:
            raise Undefined("a float does not fit an integer")
        return signed(whole, op.type.width)

    return each(convert, value)


# In the order of the predicates' numbers.
ORDERS = [operator.lt, operator.le, operator.gt, operator.ge]
INTEGER_PREDICATES = [
    (signed, operator.eq),
    (signed, operator.ne),
    *((read, order) for read in (signed, unsigned) for order in ORDERS),
]
# The outcomes for which each holds, where "?" is unordered.
RELATIONS = ["=", ">", ">=", "<", "<=", "<>"]
FLOAT_PREDICATES = ["", *RELATIONS, "<=>", *("?" + text for text in RELATIONS), "?", "?<=>"]


@handles("arith.cmpi")
def compare_integers(frame, op, lhs, rhs):
    (read, holds), width = INTEGER_PREDICATES[op.integer("predicate")], op.operand_types[0].width
    return each(lambda a, b: -holds(read(a, width), read(b, width)), lhs, rhs)


@handles("arith.cmpf")
def compare_floats(frame, op, lhs, rhs):
    def outcome(a, b):
        return "<" if a < b else ">" if a > b else "=" if a == b else "?"

    outcomes = FLOAT_PREDICATES[op.integer("predicate")]
    return each(lambda a, b: -(outcome(float(a), float(b)) in outcomes), lhs, rhs)
