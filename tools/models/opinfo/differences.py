"""Judges by finite differences a gradient that is not PyTorch's."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from .samples import Sample
from .verdicts import Finding, Verdict

STEP, TOLERANCE = 1e-6, 1e-4
# Of the elements that differ in one argument.
MOST_ELEMENTS = 48


def get_directions(differs: Any, dtype: Any) -> Iterator[Any]:
    """Each element alone, then all at once: a tie that moves together is no kink."""
    positions = differs.flatten().nonzero().flatten()
    for unit in (1, 1j) if dtype.is_complex else (1,):
        for position in positions[torch.randperm(len(positions))[:MOST_ELEMENTS]]:
            direction = torch.zeros(differs.numel(), dtype=dtype)
            direction[position] = unit
            yield direction.reshape(differs.shape)
        yield differs.to(dtype) * unit


def get_slopes(sample: Sample, weights: Any, position: int, direction: Any) -> list[float]:
    """From the left and from the right. A side is NaN if it is outside of the op's domain."""

    here = sample.get_terms(sample.get_arguments(), weights)

    def rise(t: float) -> float:
        """Term by term, so that the rounding of a large one hides no other."""
        arguments = sample.get_arguments()
        arguments[position].data += t * direction
        try:
            return float((sample.get_terms(arguments, weights) - here).sum())
        except (RuntimeError, ValueError):
            return math.nan

    return [(4 * rise(h) - rise(2 * h)) / (2 * h) for h in (-STEP, STEP)]


def judge(
    sample: Sample, weights: Sequence[Any], position: int, got: Any, want: Any, differs: Any
) -> Finding:
    """`got` and `want` are the gradients by the argument at `position`."""
    has_kink = False
    for direction in get_directions(differs, got.dtype):
        slopes = get_slopes(sample, weights, position, direction)
        ours = float((got * direction.conj())[direction != 0].real.sum())
        finite = [slope for slope in slopes if math.isfinite(slope)]
        slack = TOLERANCE * (1 + max(map(abs, finite), default=0))
        if len(finite) < 2:
            # At the edge of the domain, there is no derivative to be right about.
            has_kink = True
        elif not min(finite) - slack <= ours <= max(finite) + slack:
            theirs = float((want * direction.conj())[direction != 0].real.sum())
            return Finding(
                Verdict.WRONG,
                f"derivative {len(weights)} by argument {position} is {ours:.9g}; PyTorch has "
                f"{theirs:.9g}, and differences {slopes[0]:.6g} and {slopes[1]:.6g}",
            )
        else:
            has_kink |= max(finite) - min(finite) > 2 * slack
    if has_kink:
        return Finding(Verdict.APART, "another convention where there is no derivative")
    if want[differs].isnan().all():
        return Finding(Verdict.APART, "PyTorch's derivative is NaN or missing")
    return Finding(Verdict.APART, "PyTorch's derivative is not that of its values")
