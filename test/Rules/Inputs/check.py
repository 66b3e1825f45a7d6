"""Executes the rows of the table, and checks their derivatives and their batched forms.

A row that fails leaves a program and its inputs in the working directory.
"""

import argparse
import re
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
from program import POINTS, Program, batchings, module
from table import FAMILIES

# The points are x, a step to each side of it, and then one for each batching, at which only the
# batched arguments differ from x.
CENTER, AHEAD, BEHIND, BATCHINGS = range(4)
ROWS_IN_A_MODULE = 25


class Failure(Exception):
    pass


def precision(row):
    """The step of a difference, the tolerance of one, and the tolerance of all else."""
    return (1e-2, 1e-3, 1e-5) if "f32" in row.text else (1e-6, 1e-7, 1e-11)


def draw_inputs(program):
    """An array for each input of the program, by name."""
    row = program.row
    random = np.random.default_rng(zlib.crc32(row.name.encode()))
    step, _, _ = precision(row)
    data = {value.name: np.stack([value.draw(random)] * POINTS) for value in program.given}
    for point, batched in enumerate(batchings(row), BATCHINGS):
        for value in batched:
            data[value.name][point] = value.draw(random)
    for v in program.v:
        data[v.name][:] = random.uniform(-1, 1, v.shape)
    for value, direction in zip(program.x + program.w, program.v + program.w, strict=True):
        change = step * data[direction.name][CENTER]
        data[value.name][AHEAD] += change
        data[value.name][BEHIND] -= change
    return data


def execute(stem, text, inputs, flags):
    Path(f"{stem}.mlir").write_text(text)
    np.savez(f"{stem}.npz", *inputs)
    files = [f"{stem}.mlir", f"--input=@{stem}.npz", f"--output=@{stem}.out.npz"]
    done = subprocess.run(["tensor-run", *files, *flags], capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"tensor-run exited with {done.returncode}: {done.stderr[:1000]}")
    with np.load(f"{stem}.out.npz") as outputs:
        return list(outputs.values())


def comparisons(program, data):
    """What is claimed, the two sides, and the tolerance."""
    row = program.row
    step, rough, exact = precision(row)

    def at(point, kind, values):
        return np.concatenate([data[f"{kind}.{value.name}"][point].ravel() for value in values])

    def slope(kind, values):
        return (at(AHEAD, kind, values) - at(BEHIND, kind, values)) / (2 * step)

    if program.is_differentiable:
        x, y = program.x, program.y
        v, vjp, forward, hvp = (at(CENTER, k, x) for k in ("v", "vjp", "forward", "reverse_x"))
        w, jvp, jvp_again = (at(CENTER, k, y) for k in ("w", "jvp", "reverse_w"))
        yield "the JVP is the slope", jvp, slope("value", y), rough
        yield "<Jv, w> is <v, J^T w>", v @ vjp, jvp @ w, exact
        yield "forward over reverse is the gradient's slope", forward, slope("vjp", x), rough
        yield "reverse over reverse is forward over reverse", hvp + vjp, forward, exact
        yield "the transpose of the VJP is the JVP", jvp_again, jvp, exact

    for i, batched in enumerate(batchings(row)):
        points = [CENTER, BATCHINGS + i] if i else slice(None)
        claim = f"vmap over {', '.join(value.name for value in batched)} is a loop"
        for result in row.results:
            got, want = (at(points, kind, [result]) for kind in (f"vmap_{i}", "value"))
            yield claim, got, want, exact if result.is_float else 0


def disagreements(program, data):
    for claim, got, want, tolerance in comparisons(program, data):
        if tolerance:
            bound = tolerance * np.abs(want).max(initial=1)
            agrees = np.isfinite(want).all() and (np.abs(got - want) <= bound).all()
        else:
            agrees = np.array_equal(got, want)
        if not agrees:
            yield f"it is false that {claim}:\n{got}\n{want}"


def check(stem, rows, flags):
    """Runs the rows as one module."""
    programs = [Program(row, f"@row{i}") for i, row in enumerate(rows)]
    inputs = [draw_inputs(program) for program in programs]
    arrays = [array for data in inputs for array in data.values()]
    outputs = iter(execute(stem, module(programs), arrays, flags))
    for program, data in zip(programs, inputs, strict=True):
        data |= {stack.name.removeprefix("all."): next(outputs) for stack in program.outputs}
        if wrong := list(disagreements(program, data)):
            raise Failure("\n".join(wrong))
    for suffix in (".mlir", ".npz", ".out.npz"):
        Path(stem + suffix).unlink()


def failures(stem, rows, flags):
    """If the rows fail together, those that fail alone, or else the whole group."""
    try:
        check(stem, rows, flags)
    except Failure as failure:
        culprits = []
        if len(rows) > 1:
            for row in rows:
                culprits += failures(re.sub(r"\W+", "-", row.name), [row], flags)
        names = "; ".join(row.name for row in rows)
        return culprits or [f"FAILED {names} ({Path(stem).absolute()}.mlir): {failure}"]
    return []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=FAMILIES)
    parser.add_argument("--rows", default="", help="only those whose names match this pattern")
    parser.add_argument("-O0", action="store_true", help="run on the reference back end")
    options = parser.parse_args()
    np.set_printoptions(threshold=24, linewidth=100)

    rows = [row for row in FAMILIES[options.family] if re.search(options.rows, row.name)]
    if not rows:
        parser.error("no row matches")
    flags = ["--threads=1", *["-O0"] * options.O0]
    failed = 0
    for start in range(0, len(rows), ROWS_IN_A_MODULE):
        group = rows[start : start + ROWS_IN_A_MODULE]
        for failure in failures(f"{options.family}{start}", group, flags):
            print(failure, flush=True)
            failed += 1
    print(f"{options.family}: {len(rows)} rows, {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
