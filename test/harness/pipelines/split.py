"""Executes the SPLIT lines of a test, and compares each pair with `mode=vjp`.

    // SPLIT: wrt=0 (2.0, [1, 2]) (3.0, [0, 1])
    func.func @f(...)

derives the next function with those options, and calls forward and then backward on the first
arguments, on the tuned path and at -O0. Given a second set, it also takes the JVP and the VJP of
each half, and batches each over both sets. Every half runs in a process of its own.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from harness.expect import FUNCTION, evaluate, run

SPLIT = re.compile(r"^// SPLIT: ([^(]*)\((.*?)\)(?: \((.*)\))?$", re.MULTILINE)
TRANSFORMED = [
    f"function={function} mode={mode}"
    for function in ("p_forward", "p_backward", "whole")
    for mode in ("jvp", "vjp", "vmap")
    if (function, mode) != ("whole", "vmap")
]
RANDOM = np.random.default_rng(0)


def floats(arrays):
    return [array for array in arrays if array.dtype.kind == "f"]


def draw_like(arrays):
    return [RANDOM.uniform(0.5, 1.5, array.shape) for array in floats(arrays)]


def agree(claim, got, want):
    assert [a.shape for a in got] == [a.shape for a in want], (claim, got, want)
    for actual, expected in zip(got, want, strict=True):
        np.testing.assert_allclose(actual, expected, 1e-11, 1e-13, equal_nan=False, err_msg=claim)


class Pair:
    def __init__(self, program, function, options, points):
        self.points = [[np.asarray(value) for value in evaluate(point)] for point in points]
        self.program = Path(f"{function}.mlir")
        steps = [
            f"function={function} {options} mode={m}" for m in ("split name=p", "vjp name=whole")
        ]
        steps += TRANSFORMED * (len(points) > 1)
        flags = [f"--tad-derive={step}" for step in steps]
        subprocess.run(["tensor-opt", program, *flags, "-o", self.program], check=True)

        self.x = self.points[0]
        self.y = self.call(function, self.x)
        self.seeds = draw_like(self.y)
        self.gradients = self.call("whole", self.x + self.seeds)[len(self.y) :]
        self.outputs = self.call("p_forward", self.x)
        self.residuals = self.outputs[len(self.y) :]

    def call(self, function, arguments, *flags):
        return run(self.program, function, [], arguments, *flags)

    def check_values(self):
        agree("results", self.outputs[: len(self.y)], self.y)
        agree("residuals are defined", self.call("p_forward", self.x, "-O0"), self.outputs)
        for flags in ([], ["-O0"]):
            gradients = self.call("p_backward", self.residuals + self.seeds, *flags)
            agree(f"gradients {flags}", gradients, self.gradients)

    def check_jvp(self):
        dx, dseeds, count = draw_like(self.x), draw_like(self.seeds), len(self.gradients)
        want = self.call("whole_jvp", self.x + self.seeds + dx + dseeds)[-count:]
        tangents = self.call("p_forward_jvp", self.x + dx)[len(self.outputs) + len(self.seeds) :]
        got = self.call("p_backward_jvp", self.residuals + self.seeds + tangents + dseeds)
        agree("the JVPs of the halves", got[count:], want)

    def check_vjp(self):
        on_y, on_gradients = draw_like(self.y), draw_like(self.gradients)
        want = self.call("whole_vjp", self.x + self.seeds + on_y + on_gradients)
        back = self.call("p_backward_vjp", self.residuals + self.seeds + on_gradients)
        on_residuals, on_seeds = back[len(on_gradients) : -len(on_y)], back[-len(on_y) :]
        on_x = self.call("p_forward_vjp", self.x + on_y + on_residuals)[len(self.outputs) :]
        agree("the VJPs of the halves", on_x + on_seeds, want[len(self.y) + len(on_gradients) :])

    def check_vmap(self):
        def stack(*lists):
            return [np.stack(arrays) for arrays in zip(*lists, strict=True)]

        other = self.call("whole", self.points[1] + self.seeds)
        outputs = self.call("p_forward_vmap", stack(*self.points))
        results, residuals = outputs[: len(self.y)], outputs[len(self.y) :]
        gradients = self.call("p_backward_vmap", residuals + stack(self.seeds, self.seeds))
        agree("the batched halves", results + gradients, stack(self.y + self.gradients, other))


def main(program):
    text = Path(program).read_text()
    cases = list(SPLIT.finditer(text))
    assert len(cases) == text.count("SPLIT:") > 0, "a SPLIT line is malformed"
    failures = 0
    for case in cases:
        function = FUNCTION.search(text, case.end())[1]
        points = [point for point in case.groups()[1:] if point is not None]
        try:
            pair = Pair(program, function, case[1], points)
            pair.check_values()
            if len(points) > 1:
                pair.check_jvp()
                pair.check_vjp()
                pair.check_vmap()
        except (AssertionError, subprocess.CalledProcessError) as error:
            failures += 1
            print(f"@{function} {case[0]}\n{error}\n")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
