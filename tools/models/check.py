#!/usr/bin/env python3
"""Compares the gradients of published models, and the time that they take, with PyTorch's.

An error is the largest difference in a gradient, over that gradient's largest entry. This exits
with 1 if one is over 1e-9 in float64, or in float32 over both 1e-3 and thrice PyTorch's own.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import published
import torch
from export import export

MODELS: dict[str, Callable[[], published.Example]] = {
    "distilgpt2": published.distilgpt2,
    "resnet18": published.resnet18,
    "resnet18-frozen": lambda: published.resnet18(training=False),
}
F64_TOLERANCE = 1e-9
F32_TOLERANCE = 1e-3
# tensor-run calls a small model millions of times, which would take PyTorch minutes.
MOST_STEPS = 100
BUILD = Path(__file__).resolve().parents[2] / "build"


def step(model: Any, inputs: tuple[Any, ...]) -> list[Any]:
    """The loss and the gradients, by PyTorch."""
    model.zero_grad()
    loss = model(*inputs)
    loss.backward()
    return [loss.detach().numpy(), *(x.grad.numpy() for x in model.parameters())]


def time_steps(model: Any, inputs: tuple[Any, ...], count: int) -> float:
    seconds = []
    for _ in range(count):
        start = time.perf_counter()
        step(model, inputs)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def compiled_step(
    model: Any, inputs: tuple[Any, ...], name: str, flags: argparse.Namespace, *more: str
) -> tuple[list[Any], str, float]:
    """The loss and the gradients by TensorAD, what tensor-run printed, and tensor-opt's time."""
    program = export(model, inputs)
    source, arguments = program.save(flags.folder / name)
    derivative, results = (flags.folder / f"{name}.grad.{kind}" for kind in ("mlir", "npz"))

    start = time.perf_counter()
    derive = f"--tad-derive=mode=value_and_grad name=step {program.wrt}"
    subprocess.run([flags.bin / "tensor-opt", source, derive, "-o", derivative], check=True)
    seconds = time.perf_counter() - start
    command = [flags.bin / "tensor-run", derivative, "--function=step", *more]
    command += [f"--input=@{arguments}", f"--output=@{results}", f"--threads={flags.threads}"]
    printed = subprocess.check_output(command, text=True)
    with np.load(results) as archive:
        loss, *rest = archive.values()
    results.unlink()
    return [loss, *rest[-program.num_parameters :]], printed, seconds


def get_error(got: list[Any], want: list[Any]) -> float:
    """It is infinite for a NaN."""
    differences = [np.abs(a - b).max() for a, b in zip(got, want, strict=True)]
    errors = [d and d / np.abs(b).max() for d, b in zip(differences, want, strict=True)]
    return float(np.nan_to_num(errors, nan=np.inf).max())


def check(name: str, flags: argparse.Namespace) -> bool:
    model, inputs = MODELS[name]()
    got, printed, derive_seconds = compiled_step(model, inputs, name, flags, "--benchmark")
    timing = json.loads(printed)
    want = step(model, inputs)
    eager_seconds = time_steps(model, inputs, min(timing["calls"], MOST_STEPS))

    # In float32, rounding decides on which side of a ReLU's kink a few activations fall.
    model.double()
    inputs = tuple(x.double() if x.is_floating_point() else x for x in inputs)
    exact = step(model, inputs)
    f64_error = get_error(compiled_step(model, inputs, f"{name}.f64", flags)[0], exact)
    f32_error, own_error = get_error(got, want), get_error(want, exact)

    print(
        f"| {name} | {len(want) - 1} | {f64_error:.1e} | {f32_error:.1e} "
        f"| {get_error(got, exact):.1e} | {own_error:.1e} "
        f"| {derive_seconds + timing['compile_seconds']:.1f} s "
        f"| {timing['seconds']:.2f} s | {eager_seconds:.2f} s |",
        flush=True,
    )
    return f64_error <= F64_TOLERANCE and f32_error <= max(F32_TOLERANCE, 3 * own_error)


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
    errors = "Error, f64 | Error, f32 | Our f32 against PyTorch's f64 | Its f32 against its f64"
    print(f"| Model | Gradients | {errors} | Compile | Step | PyTorch eager |")
    print("|---" * 9 + "|", flush=True)
    verdicts = [check(name, flags) for name in flags.model or MODELS]
    if not all(verdicts):
        sys.exit(f"{parser.prog}: error: a gradient differs from PyTorch's")


if __name__ == "__main__":
    main()
