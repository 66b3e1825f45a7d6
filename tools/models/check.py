#!/usr/bin/env python3
"""Compares the gradients of published models, and the time that they take, with PyTorch's.

Exits with 1 if a gradient differs by more than 1e-3 of its largest entry.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import published
import torch
from export import export_torch

MODELS = {"distilgpt2": published.distilgpt2, "resnet18": published.resnet18}
TOLERANCE = 1e-3
BUILD = Path(__file__).resolve().parents[2] / "build"


def step(model: Any, inputs: tuple[Any, ...]) -> Any:
    model.zero_grad()
    loss = model(*inputs)
    loss.backward()
    return loss.detach()


def time_steps(model: Any, inputs: tuple[Any, ...], count: int) -> float:
    seconds = []
    for _ in range(count):
        start = time.perf_counter()
        step(model, inputs)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def get_error(got: Any, want: Any) -> float:
    """The largest difference, over the largest entry. It is infinite for a NaN."""
    difference = np.abs(got - want).max()
    return float(np.nan_to_num(difference and difference / np.abs(want).max(), nan=np.inf))


def check(name: str, flags: argparse.Namespace) -> bool:
    model, inputs = MODELS[name]()
    program = export_torch(model, inputs)
    source, arguments = program.save(flags.folder / name)
    derivative, results = (flags.folder / f"{name}.grad.{kind}" for kind in ("mlir", "npz"))

    start = time.perf_counter()
    derive = f"--tad-derive=mode=value_and_grad name=step {program.wrt}"
    subprocess.run([flags.bin / "tensor-opt", source, derive, "-o", derivative], check=True)
    derive_seconds = time.perf_counter() - start
    command = [flags.bin / "tensor-run", derivative, "--function=step", "--benchmark"]
    command += [f"--input=@{arguments}", f"--output=@{results}", f"--threads={flags.threads}"]
    timing = json.loads(subprocess.check_output(command))

    loss = step(model, inputs).numpy()
    wanted = {key: x.grad.numpy() for key, x in model.named_parameters()}
    with np.load(results) as archive:
        got = list(archive.values())
    errors = {"the loss": get_error(got[0], loss)}
    for (key, want), gradient in zip(wanted.items(), got[-len(wanted) :], strict=True):
        errors[key] = get_error(gradient, want)
    worst = max(errors, key=errors.__getitem__)
    eager_seconds = time_steps(model, inputs, timing["calls"])

    print(
        f"| {name} | {len(wanted)} | {errors[worst]:.1e} ({worst}) "
        f"| {derive_seconds + timing['compile_seconds']:.1f} s "
        f"| {timing['seconds']:.2f} s | {eager_seconds:.2f} s |",
        flush=True,
    )
    return errors[worst] <= TOLERANCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", action="append", choices=MODELS, help="by default, all")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--bin", type=Path, default=BUILD / "bin", help="where the tools are")
    parser.add_argument("--folder", type=Path, default=BUILD / "models", help="for the exports")
    flags = parser.parse_args()
    if not (flags.bin / "tensor-run").is_file():
        parser.error(f"tensor-run is not in {flags.bin}; build it, or give --bin")
    torch.set_num_threads(flags.threads)
    print("| Model | Gradients | Largest error | Compile | Step | PyTorch eager |")
    print("|---|---|---|---|---|---|", flush=True)
    verdicts = [check(name, flags) for name in flags.model or MODELS]
    if not all(verdicts):
        sys.exit(f"{parser.prog}: error: a gradient differs by more than {TOLERANCE}")


if __name__ == "__main__":
    main()
