"""What a check finds."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum


class Verdict(IntEnum):
    """From best to worst."""

    AGREES = 0
    # The gradient is not PyTorch's, and finite differences show that it is right.
    APART = 1
    # An error names the op and the line.
    REFUSED = 2
    # Any other error, a crash or a timeout.
    FAILS = 3
    WRONG = 4


@dataclass(frozen=True)
class Finding:
    verdict: Verdict = Verdict.AGREES
    reason: str = ""
    # The number of the sample that shows it.
    sample: int | None = None


@dataclass(frozen=True)
class Result:
    """The worst finding for an op, and how many of its samples were tried and were right."""

    finding: Finding
    tried: int = 0
    right: int = 0


def get_worst(findings: Iterable[Finding]) -> Finding:
    return max(findings, key=lambda finding: finding.verdict, default=Finding())
