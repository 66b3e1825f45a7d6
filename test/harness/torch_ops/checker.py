"""The check must give each verdict where it is due."""

import os
import signal
from unittest.mock import patch

import torch
from opinfo.table import get_page
from opinfo.verdicts import Finding, Result, Verdict
from opinfo.workers import run_each

from harness.torch_ops.samples import check, make_sample
from tensorad.torch._decompositions.registry import DECOMPOSITIONS, aten, detach, overwrite

POINT = torch.tensor([1.0, 1.0, -2.0], dtype=torch.float64, requires_grad=True)

# An op, a false decomposition for it, and the verdict on that to second order.
FAULTS = [
    (aten.silu, lambda x: x * x.sigmoid(), Verdict.AGREES, ""),
    (aten.mish, lambda x: x * x.exp().log1p().tanh() * (1 + 1e-6), Verdict.WRONG, "result 0 holds"),
    (aten.deg2rad, lambda x: detach(x) * (torch.pi / 180), Verdict.WRONG, "derivative 1"),
    (
        aten.sinc,
        lambda x: overwrite(
            x * detach((torch.pi * x).cos() / x), (torch.pi * x).sin() / x / torch.pi
        ),
        Verdict.WRONG,
        "derivative 2",
    ),
    (aten.softshrink, lambda x, _: x - x.clamp(-1, 1), Verdict.APART, "convention"),
    (aten.hardswish, lambda x: torch.special.airy_ai(x), Verdict.REFUSED, "special_airy_ai"),
]


def check_verdicts():
    def call(op):
        return lambda x: op(x, 1.0) if op is aten.softshrink else op(x)

    samples = [make_sample(i, call(op), POINT) for i, (op, *_) in enumerate(FAULTS)]
    with patch.dict(DECOMPOSITIONS, {op.default: form for op, form, *_ in FAULTS}):
        findings = check(samples, order=2)
    for finding, (op, _, verdict, words) in zip(findings, FAULTS, strict=True):
        assert finding.verdict == verdict and words in finding.reason, (op, finding)


def check_workers():
    def work(name):
        if name == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        while name == "hang":
            pass
        return Result(Finding(), 3, 3)

    results = dict(run_each(work, ["crash", "hang", "linalg.det"], jobs=2, seconds=0.5))
    page = get_page(results)
    for text in (
        "| Agrees | 1 |",
        "| `crash` | Fails | it crashed, with status -9 |",
        "| `hang` | Fails | it timed out |",
        "### `torch.linalg`\n\n`det`",
    ):
        assert text in page, page


def main():
    check_workers()
    check_verdicts()
