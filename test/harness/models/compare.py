"""Runs an exported loss with tensor-run, and compares it with the framework's gradients."""

import subprocess
from pathlib import Path

import numpy as np


def compare(program, want, tolerance):
    """`want` is the loss, then the gradients."""
    text, arguments = program.save(Path("model"))
    derive = f"--derive=mode=value_and_grad {program.wrt}"
    files = [f"--input=@{arguments}", "--output=@results.npz"]
    subprocess.run(["tensor-run", text, derive, *files, "--threads=1"], check=True)
    with np.load("results.npz") as results:
        loss, *rest = results.values()
    for got, right in zip([loss, *rest[1 - len(want) :]], want, strict=True):
        right = np.asarray(right, np.float64)
        np.testing.assert_allclose(
            got, right, rtol=0, atol=tolerance * np.abs(right).max(initial=1)
        )
