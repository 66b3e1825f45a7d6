"""Times one program in TensorAD and in its peers, each in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numerical import get_workload
from tracing import trace
from workloads import Data, Random

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
OUTPUT = BUILD / "bench"
CORES = sorted(os.sched_getaffinity(0))
PATIENCE = 100
"""Seconds for a process, compiling included. torch.compile unrolls loops, and needs more."""
ROUNDS, ROUND_SECONDS = 8, 0.15
Words = Sequence[str | Path]
Timer = Callable[[], float]
"""Times a round of calls, and gives their median."""


class Failure(Exception):
    """A program did not run, or gave a wrong result."""


def pin(command: Words, cores: int) -> list[str]:
    return ["taskset", "--cpu-list", ",".join(map(str, CORES[-cores:])), *map(str, command)]


def execute(command: Words, cores: int = 1) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(pin(command, cores), capture_output=True, text=True)
    if done.returncode:
        raise Failure((done.stderr.strip().splitlines() or [f"status {done.returncode}"])[-1])
    return done


def save(name: str, text: str) -> Path:
    OUTPUT.mkdir(parents=True, exist_ok=True)
    path = OUTPUT / name
    path.write_text(text)
    return path


class TensorAD:
    """A timer that starts `tensor-run` for each round."""

    def __init__(self, flags: Words, cores: int = 1, outputs: Words = ()) -> None:
        self.command, self.cores = [BUILD / "bin/tensor-run", *flags, "--benchmark"], cores
        report = self.run(0, outputs)
        self.compiling = report["compile_seconds"]
        self.first = self.compiling + report["seconds"]

    def run(self, seconds: float, outputs: Words = ()) -> dict[str, float]:
        command = [*self.command, *outputs, f"--benchmark-seconds={seconds}"]
        report: dict[str, float] = json.loads(execute(command, self.cores).stdout)
        return report

    def __call__(self) -> float:
        return self.run(ROUND_SECONDS)["seconds"]


class Script:
    """A timer in a process that waits between rounds, and ends with its input."""

    def __init__(
        self, name: str, arguments: Words, cores: int = 1, patience: int = PATIENCE
    ) -> None:
        command, pipe = pin([sys.executable, HERE / name, *arguments], cores), subprocess.PIPE
        with tempfile.TemporaryFile("w+") as log:
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True)
            limit = threading.Timer(patience, self.process.kill)
            limit.start()
            line = self.read()
            limit.cancel()
            if not line:
                log.seek(0)
                raise Failure(log.read() or f"no result in {patience} s")
        self.first = float(line)

    def read(self) -> str:
        assert self.process.stdout
        return self.process.stdout.readline()

    def __call__(self, request: str = "") -> float:
        print(request, file=self.process.stdin, flush=True)
        return float(self.read())

    def close(self) -> None:
        self.process.communicate()


def time_in_turn(timers: Mapping[str, Timer]) -> dict[str, float]:
    """The best round of each. Taking turns, all meet the slow spells of a shared machine."""
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(ROUNDS)]
    return {name: min(times[name] for times in rounds) for name in timers}


def load(path: Path) -> list[Data]:
    with np.load(path) as archive:
        return list(archive.values())


class Case:
    """A workload as files: its program, its inputs, and the results of whoever ran it."""

    def __init__(self, name: str, open_size: int | None = None) -> None:
        self.name, self.workload = name, get_workload(name)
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
        """Replaces the program with the model as it is exported from JAX."""
        self.program = OUTPUT / f"{self.name}-exported.mlir"
        execute([sys.executable, HERE / "peers.py", "export", self.name, self.program])

    def start(self, cores: int = 1) -> TensorAD:
        return TensorAD(self.get_flags(), cores, [f"--output=@{self.get_results('tensorad')}"])

    def start_peer(self, peer: str, cores: int = 1) -> Script:
        """Refuses a peer's results unless they are those of the last `start`."""
        arguments: list[str | Path] = [peer, self.name, self.get_results(peer)]
        if peer == "iree":
            arguments.append(OUTPUT / f"{self.name}-linalg.mlir")
            passes = [f"--tad-derive={options}" for options in self.get_derivations()]
            passes.append("--tad-to-linalg")
            execute([BUILD / "bin/tensor-opt", self.program, *passes, "-o", arguments[-1]])
        script = Script("peers.py", arguments, cores)
        self.compare(peer)
        return script

    def compare(self, peer: str, runner: str = "tensorad") -> None:
        theirs, ours = load(self.get_results(peer)), load(self.get_results(runner))
        # A `jvp` also returns the value, which the peers leave out.
        for expected, actual in zip(reversed(theirs), reversed(ours), strict=False):
            tolerance = 2e-3 if actual.dtype == np.float32 else 1e-8
            error = np.abs(actual - expected).max() / np.abs(expected).max()
            if actual.shape != expected.shape or not error <= tolerance:
                raise SystemExit(f"{self.name}: {runner} and {peer} differ by {error:.1e}")
