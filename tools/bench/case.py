"""Runs one program in TensorAD or in a peer, each time in a new process."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tracing import trace
from workloads import WORKLOADS, Data, Random

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
OUTPUT = BUILD / "bench"
CORES = sorted(os.sched_getaffinity(0))
PATIENCE = 100
"""Seconds for a process, compiling included. torch.compile unrolls loops, and needs more."""
Words = Sequence[str | Path]


class Failure(Exception):
    """A program did not run, or gave a wrong result."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    """The median of a call."""
    first: float
    """Until the first result, in a process that has started."""
    calls: int = 0


def execute(command: Words, cores: int = 1, **variables: str) -> subprocess.CompletedProcess[str]:
    pinned = ["taskset", "--cpu-list", ",".join(map(str, CORES[-cores:])), *map(str, command)]
    try:
        done = subprocess.run(
            pinned, capture_output=True, text=True, env=os.environ | variables, timeout=PATIENCE
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"no result in {PATIENCE} s") from None
    if done.returncode:
        raise Failure((done.stderr.strip().splitlines() or [f"status {done.returncode}"])[-1])
    return done


def save(name: str, text: str) -> Path:
    OUTPUT.mkdir(parents=True, exist_ok=True)
    path = OUTPUT / name
    path.write_text(text)
    return path


def run_tensorad(flags: Words, cores: int = 1) -> Timing:
    report = json.loads(execute([BUILD / "bin/tensor-run", *flags, "--benchmark"], cores).stdout)
    first = report["compile_seconds"] + report["seconds"]
    return Timing(report["seconds"], first, report["calls"])


def run_peer(arguments: Words, cores: int = 1) -> Timing:
    printed = execute([sys.executable, HERE / "peers.py", *arguments], cores).stdout
    return Timing(**json.loads(printed.splitlines()[-1]))


def load(path: Path) -> list[Data]:
    with np.load(path) as archive:
        return list(archive.values())


class Case:
    """A workload as files: its program, its inputs, and the results of whoever ran it."""

    def __init__(self, name: str, open_size: int | None = None) -> None:
        self.name, self.workload = name, WORKLOADS[name]
        inputs = self.workload.inputs(Random())
        suffix = "-dynamic" if open_size else ""
        self.program = save(f"{name}{suffix}.mlir", trace(self.workload, inputs, open_size))
        self.inputs = OUTPUT / f"{name}.npz"
        np.savez(self.inputs, *inputs)

    def get_derivations(self) -> list[str]:
        wrt = ",".join(map(str, range(self.workload.parameters)))
        return {
            "grad": [f"wrt={wrt}"],
            "hvp": ["name=gradient", "function=gradient mode=jvp name=product"],
            "second": ["name=slope", "function=slope name=curvature"],
            "update": [],
        }[self.workload.derivative]

    def get_flags(self, derivations: list[str] | None = None) -> Words:
        derivations = self.get_derivations() if derivations is None else derivations
        return [self.program, f"--input=@{self.inputs}", *(f"--derive={d}" for d in derivations)]

    def get_results(self, runner: str) -> Path:
        return OUTPUT / f"{self.name}-{runner}.npz"

    def export_from_jax(self) -> None:
        """Replaces the program with the model as JAX's compiler lowers it to linalg."""
        self.program = OUTPUT / f"{self.name}-exported.mlir"
        execute([sys.executable, HERE / "peers.py", "export", self.name, self.program])

    def run(self, runner: str, cores: int = 1) -> Timing:
        results = self.get_results(runner)
        if runner == "tensorad":
            return run_tensorad([*self.get_flags(), f"--output=@{results}"], cores)
        if runner != "iree":
            return run_peer([runner, self.name, results], cores)
        lowered = OUTPUT / f"{self.name}-linalg.mlir"
        derive = [f"--tad-derive={options}" for options in self.get_derivations()]
        execute([BUILD / "bin/tensor-opt", self.program, *derive, "--tad-to-linalg", "-o", lowered])
        return run_peer([runner, self.name, results, lowered], cores)

    def compare(self, peer: str) -> None:
        theirs, ours = load(self.get_results(peer)), load(self.get_results("tensorad"))
        # A `jvp` also returns the value, which the peers leave out.
        for expected, actual in zip(reversed(theirs), reversed(ours), strict=False):
            tolerance = 2e-3 if actual.dtype == np.float32 else 1e-8
            error = np.abs(actual - expected).max() / np.abs(expected).max()
            if actual.shape != expected.shape or not error <= tolerance:
                raise SystemExit(f"{self.name}: TensorAD and {peer} differ by {error:.1e}")
