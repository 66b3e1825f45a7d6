"""Checks that each listed rewrite applies to the programs, and that they compute what they did.

The fuzzer's oracle runs every function before and after --tad-simplify. Where it cannot read @f,
the program has an @f_by_hand that says what @f must give.
"""

import math
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from harness import oracle
from harness.oracle.integers import signed
from harness.oracle.interpreter import Run, elements, tensor
from harness.oracle.ir import parse_type

DRAWS = 24
# The programs count on this for each dynamic size of an argument.
DYNAMIC_SIZE = 4
FLOATS = [0.0, -0.0, 1.0, -1.0, math.inf, -math.inf, math.nan]
# An affine map has no meaning where it overflows, so these only go beyond 32 bits.
INDICES = [0, 1, 2, 3, -1, -7, 300, 2**40 + 5, -(2**33)]
FUNCTION = re.compile(r"^func\.func (@\w+)\((.*?)\).*?^}$", re.MULTILINE | re.DOTALL)


def tensor_opt(text, *flags):
    command = ["tensor-opt", "--mlir-print-op-generic", "--mlir-print-local-scope", *flags]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, re.sub(r".*remark: .*\n.*\n.*\n", "", done.stderr)
    return done


def draw_scalar(rng, type):
    if type.is_float:
        x = rng.choice(FLOATS) if rng.random() < 0.4 else rng.uniform(-4, 4)
        return float(np.float32(x)) if type.element == "f32" else x
    if type.element == "index":
        return rng.choice(INDICES)
    lowest = -(1 << type.width - 1)
    choices = [0, 1, -1, lowest, ~lowest, rng.randint(-9, 9), rng.getrandbits(type.width)]
    return signed(rng.choice(choices), type.width)


def draw(rng, type):
    if type.shape is None:
        return draw_scalar(rng, type)
    shape = [DYNAMIC_SIZE if size is None else size for size in type.shape]
    return tensor((draw_scalar(rng, type) for _ in range(math.prod(shape))), shape)


def evaluate(functions, symbol, arguments):
    run = Run(functions)
    with np.errstate(all="ignore"):
        results = run.call(symbol, arguments)
    assert not run.went_out_of_range, f"{symbol} goes out of range on {arguments}"
    return results


def same_scalar(a, b):
    if isinstance(a, int) and isinstance(b, int):
        return a == b
    if math.isnan(a) or math.isnan(b):
        return math.isnan(a) and math.isnan(b)
    # A fold calls the C library, whose last bit may differ from NumPy's.
    return math.isclose(a, b, rel_tol=1e-15) and math.copysign(1, a) == math.copysign(1, b)


def same(a, b):
    return np.shape(a) == np.shape(b) and all(map(same_scalar, elements(a), elements(b)))


def find_change(before, after, symbol, types):
    rng = random.Random(symbol)
    original = f"{symbol}_by_hand" if f"{symbol}_by_hand" in before else symbol
    for _ in range(DRAWS):
        arguments = [draw(rng, type) for type in types]
        want, got = evaluate(before, original, arguments), evaluate(after, symbol, arguments)
        for i, (old, new) in enumerate(zip(want, got, strict=True)):
            if not same(old, new):
                return f"result {i} of {symbol} on {arguments} was {old}, and is {new}"
    return None


def main(paths):
    text = "".join(Path(path).read_text() for path in paths)
    functions = list(FUNCTION.finditer(text))
    assert len(functions) == text.count("func.func") > 0, "a function is laid out oddly"

    # What is written by hand is not simplified, so it cannot stand in for a rewrite's test.
    tested = [f for f in functions if not f[1].endswith("_by_hand")]
    simplified = tensor_opt("\n".join(f[0] for f in tested), "--tad-simplify=explain")
    applied = set(re.findall(r"remark: applied (.*)", simplified.stderr))
    listed = set(tensor_opt("", "--tad-list-rewrites", "-o", os.devnull).stdout.splitlines())
    faults = [f"listed, but never applied: {name}" for name in sorted(listed - applied)]
    faults += [f"applied, but not listed: {name}" for name in sorted(applied - listed)]
    assert listed, "no rewrite is listed"

    readable = "\n".join(f[0] for f in functions if f"{f[1]}_by_hand(" not in text)
    before, after = oracle.parse(tensor_opt(readable).stdout), oracle.parse(simplified.stdout)
    for function in tested:
        types = [parse_type(type) for type in re.findall(r": ([^,\s]+)", function[2])]
        if change := find_change(before, after, function[1], types):
            faults.append(change)
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
