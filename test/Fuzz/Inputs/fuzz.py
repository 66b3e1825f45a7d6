"""Checks random programs, one for each seed.

On the tuned path, forward mode must agree with central differences, reverse mode with forward
mode, and vmap with a loop. The program's own results must agree with -O0. Programs hold levels
themselves, so this reaches higher derivatives too.

A program that fails is shrunk, and left in the working directory with its inputs.
"""

import argparse
import re
import sys
from itertools import count
from math import prod
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "Rules" / "Inputs"))

import aliases  # noqa: F401 (it adds its kinds of step)
import check
import numpy as np
import regions  # noqa: F401
import straight  # noqa: F401
from check import AHEAD, BEHIND, CENTER, Failure, at
from program import Program
from writer import Writer

PROGRAMS_IN_A_MODULE = 20
# Beyond this, rounding swamps a difference. Such a program does not count.
LARGEST = 1e4
# Nor does one whose results at -O0 move by this much across a difference, as sin(1e14 * x) does.
STEEPEST = 1.0
MOST_ELEMENTS = 100_000
# For both runs of tensor-run.
FLAGS = []
DERIVATIVE_FLAGS = []
QUICK = ["--opt-bisect-limit=0", "--opt-bisect-verbose=false", "--optimize-regalloc=false"]


class Unusable(Exception):
    pass


def comparisons(program, data, reference):
    step, _, exact = check.precision(program.row)
    value, want = (at(d, slice(None), "value", program.y) for d in (data, reference))
    swing = at(reference, AHEAD, "value", program.y) - at(reference, BEHIND, "value", program.y)
    if not np.abs(want).max(initial=0) < LARGEST or np.abs(swing).max(initial=0) > STEEPEST:
        raise Unusable
    yield "the tuned path agrees with -O0", value, want, 100 * exact
    for claim, got, want, tolerance in check.comparisons(program, data):
        if claim == check.SLOPE:
            # Where the slopes on the two sides differ, as at a kink, the JVP may be either.
            ahead, center, behind = (
                at(data, p, "value", program.y) for p in (AHEAD, CENTER, BEHIND)
            )
            yield claim, got, want, 10 * tolerance + np.abs(ahead - 2 * center + behind) / step
        else:
            yield claim, got, want, 100 * tolerance


def verdicts(stem, trees):
    """For each tree: what is wrong with it, an empty string, or None if it is unusable."""
    programs, plain = [], []
    for i, tree in enumerate(trees):
        row = tree.row()
        batched = [value for value in row.arguments if value.name not in tree.unbatched]
        programs.append(Program(row, f"@f{i}", order=1, batchings=[batched] if batched else []))
        plain.append(Program(row, f"@f{i}", order=0, batchings=[]))
    inputs = [check.draw_inputs(program) for program in programs]
    try:
        references = check.execute(stem, plain, inputs, [*FLAGS, "-O0"])
        results = check.execute(stem, programs, inputs, FLAGS + DERIVATIVE_FLAGS)
    except Failure as failure:
        if len(trees) == 1:
            return [str(failure)]
        half = len(trees) // 2
        found = verdicts(stem, trees[:half]) + verdicts(stem, trees[half:])
        return found if any(found) else [f"with the programs after it, {failure}", *found[1:]]

    def judge(*run):
        try:
            return "\n".join(check.disagreements(comparisons(*run)))
        except Unusable:
            return None

    return list(map(judge, programs, results, references))


def draw(seed, large):
    """The program of a seed. One that would take too long makes way for another."""
    for attempt in count(seed, 10**9):
        tree = Writer(attempt, large).tree()
        if not large or max(prod(value.shape) for value in tree.values.values()) < MOST_ELEMENTS:
            return tree


def symptom(verdict):
    return re.sub(r"\S*\d\S*|over .*", "", verdict.partition("\n")[0]).split()[:10]


def shrink(stem, tree, verdict):
    """A tree from which no step can be cut without losing the fault."""
    tried = set()
    while True:
        for candidate in tree.smaller():
            change = (*candidate.results, *sorted(candidate.cuts.items() - tree.cuts.items()))
            if change in tried or not candidate.row().arguments:
                continue
            tried.add(change)
            (found,) = verdicts(stem, [candidate])
            if found and symptom(found) == symptom(verdict):
                tree, verdict = candidate, found
                break
        else:
            verdicts(stem, [tree])
            return tree, verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1, help="how many seeds")
    parser.add_argument("--no-shrink", action="store_true", help="report failures as they are")
    parser.add_argument("--quick", action="store_true", help="skip LLVM's optional passes")
    parser.add_argument("-O0", action="store_true", help="run the derivatives at -O0 too")
    parser.add_argument("--large", action="store_true", help="sizes up to 600, and two threads")
    options = parser.parse_args()
    FLAGS.append(f"--threads={2 if options.large else 1}")
    if options.O0:
        DERIVATIVE_FLAGS.append("-O0")
    if options.quick:
        FLAGS.extend(QUICK)
    np.set_printoptions(threshold=24, linewidth=100)

    seeds = range(options.first, options.first + options.count)
    passed = failed = 0
    for start in seeds[::PROGRAMS_IN_A_MODULE]:
        group = range(start, min(start + PROGRAMS_IN_A_MODULE, seeds.stop))
        trees = [draw(seed, options.large) for seed in group]
        found = verdicts(f"group{start}", trees)
        check.remove_files(f"group{start}")
        for seed, tree, verdict in zip(group, trees, found, strict=True):
            passed += verdict == ""
            failed += bool(verdict)
            if verdict and not options.no_shrink:
                tree, verdict = shrink(f"seed{seed}", tree, verdict)
                verdict += f"\n{tree.row().text}\nIt is in seed{seed}.mlir, with seed{seed}.npz."
            if verdict:
                print(f"FAILED seed {seed}: {verdict}\n", flush=True)
    unusable = len(seeds) - passed - failed
    print(f"{passed} passed, {failed} failed, {unusable} with results too large or steep")
    sys.exit(failed > 0 or not passed)


if __name__ == "__main__":
    main()
