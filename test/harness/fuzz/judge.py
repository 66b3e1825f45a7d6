"""Runs programs, and says what is wrong with each."""

import re
import subprocess
from dataclasses import dataclass

import numpy as np

from harness import oracle
from harness.rules import check
from harness.rules.check import AHEAD, BEHIND, CENTER, Failure, at
from harness.rules.program import POINTS, Program, function

# Beyond this, rounding swamps a difference. Such a program does not count.
LARGEST = 1e4
# Nor does one whose results move by this much across a difference, as sin(1e14 * x) does.
STEEPEST = 1.0
# Words of the errors that a program may have earned.
OUT_OF_RANGE, ZERO_STRIDE, BAD_DIVISION = "out of range", "stride is zero", "divi(ded|sion)"


@dataclass
class Verdict:
    fault: str = ""
    # Why the program was set aside.
    unusable: str = ""
    # Why -O0 stood in for the oracle.
    unjudged: str = ""
    must_stop: bool = False


class Case:
    """A program with its inputs, and what the oracle expects of it."""

    def __init__(self, tree, symbol, is_split):
        self.row = row = tree.row()
        batched = [value for value in row.arguments if value.name not in tree.unbatched]
        self.derived = Program(row, symbol, 1, [batched] if batched else [], is_split)
        self.plain = Program(row, symbol, order=0, batchings=[])
        self.inputs = check.draw_inputs(self.derived)
        self.verdict = Verdict()
        # The results at each point, and their tangents at the center.
        self.values = self.tangents = None
        self.allowed_errors = []

    def text(self):
        row, symbol = self.row, self.plain.symbol
        text = function(symbol, row.arguments, row.results, [row.body])
        return f"{row.functions}\n{text}".replace("@self", symbol)

    def evaluate(self, functions, point):
        arguments = [(self.inputs[x.name][point], x.dims is None) for x in self.row.arguments]
        directions = {
            self.row.arguments.index(x): self.inputs[v.name][CENTER]
            for x, v in zip(self.derived.x, self.derived.v, strict=True)
            if point == CENTER
        }
        return oracle.evaluate(functions, self.plain.symbol, arguments, directions)

    def consult(self, functions):
        try:
            outcomes = [self.evaluate(functions, point) for point in range(POINTS)]
        except oracle.Undefined as reason:
            self.verdict.unusable = str(reason)
        except oracle.NoVerdict as reason:
            self.verdict.unjudged = str(reason)
            self.allowed_errors = [OUT_OF_RANGE, ZERO_STRIDE, BAD_DIVISION]
        except oracle.BadDivision:
            self.allowed_errors = [OUT_OF_RANGE, ZERO_STRIDE, BAD_DIVISION]
        else:
            self.allowed_errors = [OUT_OF_RANGE] * any(x.may_stop for x in outcomes)
            self.allowed_errors += [ZERO_STRIDE] * any(x.met_zero_stride for x in outcomes)
            self.verdict.must_stop = any(x.must_stop for x in outcomes)
            self.expect(np.stack([x.values for x in outcomes]), outcomes[CENTER].tangents)

    def expect(self, values, tangents=None):
        self.values, self.tangents = values, tangents
        if self.verdict.must_stop:
            return
        swing = np.abs(values[AHEAD] - values[BEHIND]).max(initial=0)
        if not np.abs(values).max(initial=0) < LARGEST or swing > STEEPEST:
            self.verdict.unusable = "results too large or steep"

    def comparisons(self, program, data, path):
        step, _, exact = check.precision(self.row)
        values = np.stack([at(data, point, "value", program.y) for point in range(POINTS)])
        if self.values is None:
            self.expect(values)
        if self.verdict.unusable:
            return
        reference = "-O0" if self.verdict.unjudged else "the oracle"
        yield f"{path} agrees with {reference}", values, self.values, 100 * exact
        if program.order and self.tangents is not None:
            jvp = at(data, CENTER, "jvp", program.y)
            yield "the JVP agrees with the oracle", jvp, self.tangents, 100 * exact
        # Where the slopes on the two sides differ, as at a kink, the JVP may be either.
        kink = np.abs(values[AHEAD] - 2 * values[CENTER] + values[BEHIND]) / step
        for claim, got, want, tolerance in check.comparisons(program, data):
            yield (
                claim,
                got,
                want,
                10 * tolerance + kink if claim == check.SLOPE else 100 * tolerance,
            )

    def check_answer(self, program, data, path):
        if self.verdict.must_stop:
            self.verdict.fault = f"{path} answers, though an access is out of range"
        elif self.values is not None or self.verdict.unjudged:
            wrong = check.disagreements(self.comparisons(program, data, path))
            self.verdict.fault = "\n".join(wrong)

    def check_failure(self, failure):
        error = re.match(r"tensor-run exited with 1: (.*)", str(failure))
        if not (error and any(re.search(words, error[1]) for words in self.allowed_errors)):
            self.verdict.fault = str(failure)


class Judge:
    def __init__(self, flags, derives_at_o0, is_split):
        self.flags, self.is_split = flags, is_split
        self.derivative_flags = ["-O0"] * derives_at_o0

    def run(self, stem, cases, with_derivatives, flags):
        """Runs the cases that are still sound as one module, and halves that if it fails."""
        cases = [case for case in cases if not (case.verdict.fault or case.verdict.unusable)]
        if not cases:
            return
        programs = [case.derived if with_derivatives else case.plain for case in cases]
        try:
            results = check.execute(stem, programs, [c.inputs for c in cases], self.flags + flags)
        except Failure as failure:
            if len(cases) == 1:
                return cases[0].check_failure(failure)
            for half in (cases[: len(cases) // 2], cases[len(cases) // 2 :]):
                self.run(stem, half, with_derivatives, flags)
            if not any(case.verdict.fault for case in cases):
                cases[0].verdict.fault = f"with the programs after it, {failure}"
            return
        for case, program, data in zip(cases, programs, results, strict=True):
            case.check_answer(program, data, "-O0" if flags else "the tuned path")

    def verdicts(self, stem, trees):
        cases = [Case(tree, f"@f{i}", self.is_split) for i, tree in enumerate(trees)]
        printed = subprocess.run(
            ["tensor-opt", "--mlir-print-op-generic", "--mlir-print-local-scope"],
            input="\n".join(case.text() for case in cases),
            capture_output=True,
            text=True,
        )
        if printed.returncode and len(trees) > 1:
            return [self.verdicts(stem, [tree])[0] for tree in trees]
        if printed.returncode:
            return [Verdict(f"it does not parse: {printed.stderr[:3000]}")]
        functions = oracle.parse(printed.stdout)
        for case in cases:
            case.consult(functions)

        # An error ends a whole module, so a program that may stop has one to itself.
        alone = [[case] for case in cases if case.allowed_errors]
        for group in [[case for case in cases if not case.allowed_errors], *alone]:
            self.run(stem, group, False, ["-O0"])
            # Only reverse mode refuses a stride of zero, which must not hide the plain value.
            self.run(
                stem, [case for case in group if ZERO_STRIDE in case.allowed_errors], False, []
            )
            self.run(stem, group, True, self.derivative_flags)
        return [case.verdict for case in cases]
