"""Executes the EXPECT lines of a test, on the tuned path and at -O0.

    // EXPECT: grad:wrt=1 jvp (2.0, [1, 2]) == [0, 9 * log(3)], 4
    func.func @f(...)

derives the next function by each mode in turn, calls the last derivative with the
arguments, and compares its results. Both sides are Python, with NumPy's names.
Words after the file's name are flags for tensor-run.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

EXPECT = re.compile(r"^// EXPECT: ([^(]*)\((.*)\) == (.*)$", re.MULTILINE)
FUNCTION = re.compile(r"^func\.func (?:private )?@(\w+)", re.MULTILINE)


def evaluate(text):
    return eval(f"({text},)", vars(np).copy()) if text else ()


def run(program, function, modes, arguments, *flags):
    with tempfile.TemporaryDirectory() as folder:
        inputs, outputs = Path(folder, "in.npz"), Path(folder, "out.npz")
        np.savez(inputs, *arguments)
        command = ["tensor-run", program, f"--function={function}", f"--output=@{outputs}", *flags]
        command += [f"--derive=mode={mode.replace(':', ' ')}" for mode in modes]
        subprocess.run(command + ([f"--input=@{inputs}"] if arguments else []), check=True)
        with np.load(outputs) as results:
            return list(results.values())


def compare(got, want):
    assert len(got) == len(want), f"{len(got)} results: {got}"
    for actual, expected in zip(got, want, strict=True):
        assert actual.shape == np.shape(expected), f"{actual} has shape {actual.shape}"
        np.testing.assert_allclose(actual, expected, rtol=1e-11, atol=1e-13)


def main(program, *common):
    text = Path(program).read_text()
    cases = list(EXPECT.finditer(text))
    assert len(cases) == text.count("EXPECT:") > 0, "an EXPECT line is malformed"
    failures = 0
    for case in cases:
        function = FUNCTION.search(text, case.end())[1]
        for flags in ([], ["-O0"]):
            try:
                got = run(program, function, case[1].split(), evaluate(case[2]), *flags, *common)
                compare(got, evaluate(case[3]))
            except (AssertionError, subprocess.CalledProcessError) as error:
                failures += 1
                print(f"@{function} {flags} {case[0]}\n{error}\n")
                break
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
