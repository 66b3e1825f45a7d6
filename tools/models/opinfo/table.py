"""Writes docs/pytorch-ops.md."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import torch

from .verdicts import Result, Verdict

SPACES = ("nn.functional", "linalg", "fft", "special", "masked", "sparse", "torch.ops.aten")
MEANINGS = {
    Verdict.AGREES: "Values and gradients are PyTorch's on every sample",
    Verdict.APART: "A gradient is not PyTorch's, and finite differences bear it out",
    Verdict.REFUSED: "On some sample, an error names the op and the line",
    Verdict.FAILS: "On some sample, another error, a crash or a timeout",
    Verdict.WRONG: "On some sample, a wrong value or gradient and no error",
}


def quote(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names))


def get_counts(results: Mapping[str, Result]) -> list[str]:
    counts = Counter(result.finding.verdict for result in results.values())
    rows = (f"| {v.name.capitalize()} | {counts[v]} | {MEANINGS[v]} |" for v in Verdict)
    return ["| Verdict | Ops | Meaning |", "|---|---|---|", *rows]


def get_exceptions(results: Mapping[str, Result]) -> list[str]:
    groups = defaultdict(list)
    for name, result in results.items():
        if (verdict := result.finding.verdict) != Verdict.AGREES:
            share = (
                f" ({result.right} of {result.tried})" if 0 < result.right < result.tried else ""
            )
            groups[verdict, result.finding.reason.replace("|", r"\|")].append(f"`{name}`{share}")
    rows = (
        f"| {', '.join(sorted(names))} | {verdict.name.capitalize()} | {reason} |"
        for (verdict, reason), names in sorted(groups.items())
    )
    return [
        "## Ops that do not agree\n",
        "In parentheses is the number of samples that are right.\n",
        "| Ops | Verdict | Reason |",
        "|---|---|---|",
        *rows,
    ]


def get_agreeing(results: Mapping[str, Result]) -> list[str]:
    groups = defaultdict(list)
    for name, result in results.items():
        if result.finding.verdict == Verdict.AGREES:
            space = next((space for space in SPACES if name.startswith(f"{space}.")), "")
            title = f"torch.{space.removeprefix('torch.')}".rstrip(".")
            groups[title].append(name.removeprefix(f"{space}."))
    lines = ["## Ops that agree"]
    for title, names in sorted(groups.items()):
        lines += [f"\n### `{title}`\n", textwrap.fill(quote(names), 120)]
    return lines


def get_page(results: Mapping[str, Result]) -> str:
    samples = sum(result.tried for result in results.values())
    parts = (get_counts(results), get_exceptions(results), get_agreeing(results))
    tables = "\n".join("\n".join(lines) + "\n" for lines in parts)
    page = Path(__file__).with_name("page.txt").read_text()
    return page.format(
        version=torch.__version__.partition("+")[0],
        ops=len(results),
        samples=samples,
        tables=tables,
    )
