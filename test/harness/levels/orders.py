"""Takes all 27 three-deep orders of jvp, grad and vmap, against a closed form.

Each transformation is applied to an elementwise function and gives another, so an order
with k derivatives is the k-th derivative at each element of an array. The three levels
stand in one function, around a loop and a branch that both depend on the example.
"""

import itertools
import math
import sys
from pathlib import Path

import numpy as np

from harness.expect import compare, run

SIZE = 2
FUNCTION = """
func.func private @f(%x: f64) -> f64 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %zero = arith.constant 0.0 : f64
  %size = math.absf %x : f64
  %trips = arith.fptosi %size : f64 to i32
  %power = scf.for %i = %c0 to %trips step %c1 iter_args(%v = %x) -> f64 : i32 {
    %next = arith.mulf %v, %x : f64
    scf.yield %next : f64
  }
  %positive = arith.cmpf ogt, %x, %zero : f64
  %y = scf.if %positive -> f64 {
    %log = math.log %x : f64
    %sum = arith.addf %power, %log : f64
    scf.yield %sum : f64
  } else {
    %exp = math.exp %x : f64
    %difference = arith.subf %exp, %power : f64
    scf.yield %difference : f64
  }
  return %y : f64
}
"""


def derivative(x, order):
    degree = int(abs(x)) + 1
    power = math.perm(degree, order) * x ** (degree - order)
    if x <= 0:
        return math.exp(x) - power
    return power + (math.factorial(order - 1) / -((-x) ** order) if order else math.log(x))


def type_of(order):
    rank = order.count("vmap")
    return f"tensor<{f'{SIZE}x' * rank}f64>" if rank else "f64"


def nest(order, n=1):
    """The ops that take %x{n} to %y{n} through the levels from n up."""
    if not order:
        return f"%y{n} = call @f(%x{n}) : (f64) -> f64\n"
    outer, inner, m = type_of(order), type_of(order[1:]), n + 1
    one = "1.0" if outer == "f64" else "dense<1.0>"
    entry, leave = {
        "jvp": (
            f"tad.make_dual %x{n}, %one{n} level {n} : {outer}",
            f"%p{n}, %y{n} = tad.unpack_dual %y{m} level {n} : {outer}",
        ),
        "grad": (
            f"tad.watch %x{n} level {n} : {outer}",
            f"%y{n} = tad.backward %y{m} seeds %one{n} wrt %x{m} level {n} : {outer} -> {outer}",
        ),
        "vmap": (
            f"tad.batch %x{n} axis 0 level {n} : {outer} -> {inner}",
            f"%y{n} = tad.unbatch %y{m} axis 0 level {n} : {inner} -> {outer}",
        ),
    }[order[0]]
    constant = f"%one{n} = arith.constant {one} : {outer}"
    return f"{constant}\n%x{m} = {entry}\n{nest(order[1:], m)}{leave}\n"


def main(program):
    points = np.array([3.5, -4.25, 0.75, -0.5, 5.125, -1.5, 2.25, -3.75])
    for order in itertools.product(["jvp", "grad", "vmap"], repeat=3):
        print(*order, flush=True)
        kind, rank = type_of(order), order.count("vmap")
        body = f"{nest(order)}return %y1 : {kind}"
        Path(program).write_text(f"{FUNCTION}func.func @main(%x1: {kind}) -> {kind} {{{body}}}")
        for x in points.reshape(-1, *[SIZE] * rank)[:2]:
            want = np.vectorize(derivative)(x, 3 - rank)
            compare(run(program, "main", [], [x]), [want])


if __name__ == "__main__":
    main(sys.argv[1])
