#!/usr/bin/env python3
"""Times a step of gradient descent on a large embedding table, updated in place.

    embedding.py [--rows N ...] [--tensor-run PATH]

Prints one line of JSON for each size of table: the median seconds of a step, that of
PyTorch's sparse step if PyTorch is installed, and the growth of the peak memory with the
table, which is 1 if the table is all that grows. Limit threads from outside, with taskset.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

BAGS, BAG_SIZE, WIDTH, RATE = 512, 8, 64, 1e-6
PROGRAM = f"""
!Table = tensor<ROWSx{WIDTH}xf32>
!Ids = tensor<{BAGS}x{BAG_SIZE}xi64>
!Rows = tensor<{BAGS}x{BAG_SIZE}x{WIDTH}xf32>
!Bags = tensor<{BAGS}x{WIDTH}xf32>

func.func @main(%table: !Table {{tad.donated}}, %ids: !Ids, %target: !Bags) -> !Table {{
  %w = tad.watch %table level 1 : !Table
  %rows = tad.embedding %w[%ids] : !Table, !Ids -> !Rows
  %zeros = arith.constant dense<0.0> : !Bags
  %sums = linalg.reduce {{arith.addf}} ins(%rows : !Rows) outs(%zeros : !Bags) dimensions = [1]
  %size = arith.constant dense<{BAG_SIZE}.0> : !Bags
  %means = arith.divf %sums, %size : !Bags
  %errors = arith.subf %means, %target : !Bags
  %squares = arith.mulf %errors, %errors : !Bags
  %zero = arith.constant dense<0.0> : tensor<f32>
  %loss = linalg.reduce {{arith.addf}} ins(%squares : !Bags) outs(%zero : tensor<f32>)
      dimensions = [0, 1]
  %gradient = tad.backward %loss wrt %w level 1 : tensor<f32> -> !Table
  %rate = arith.constant dense<{RATE:e}> : !Table
  %step = arith.mulf %rate, %gradient : !Table
  %next = arith.subf %table, %step : !Table
  return %next : !Table
}}
"""


def make_batch(rows: int) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    rng = np.random.default_rng(0)
    ids = rng.integers(0, rows, (BAGS, BAG_SIZE))
    return ids, rng.standard_normal((BAGS, WIDTH), np.float32)


def measure_tensorad(tensor_run: Path, rows: int) -> tuple[float, int]:
    """The seconds of a step, and the peak bytes of the process."""
    with tempfile.TemporaryDirectory() as folder:
        program, batch = Path(folder, "step.mlir"), Path(folder, "batch.npz")
        program.write_text(PROGRAM.replace("ROWS", str(rows)))
        np.savez(batch, *make_batch(rows))
        inputs = [f"--input={rows}x{WIDTH}xf32=0.5", f"--input=@{batch}"]
        process = subprocess.Popen(
            [tensor_run, program, *inputs, "--benchmark"], stdout=subprocess.PIPE
        )
        assert process.stdout
        report = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{tensor_run} failed")
    return json.loads(report)["seconds"], usage.ru_maxrss * 1024


def measure_pytorch(rows: int) -> float:
    import torch

    torch.set_num_threads(len(os.sched_getaffinity(0)))
    table = torch.full((rows, WIDTH), 0.5, requires_grad=True)
    ids, target = map(torch.from_numpy, make_batch(rows))
    times: list[float] = []
    while sum(times) < 1.5:
        start = time.perf_counter()
        bags = torch.nn.functional.embedding(ids, table, sparse=True).mean(1)
        (gradient,) = torch.autograd.grad(((bags - target) ** 2).sum(), [table])
        table.detach().add_(gradient, alpha=-RATE)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10**5, 10**6, 10**7])
    default = Path(__file__).parents[2] / "build/bin/tensor-run"
    parser.add_argument("--tensor-run", type=Path, default=default)
    options = parser.parse_args()

    # A child's peak includes its parent's, so PyTorch is loaded last.
    _, floor = measure_tensorad(options.tensor_run, 1)
    measured = [measure_tensorad(options.tensor_run, rows) for rows in options.rows]
    for rows, (seconds, peak) in zip(options.rows, measured, strict=True):
        tables = round((peak - floor) / (rows * WIDTH * 4), 2)
        row = {"rows": rows, "seconds": seconds, "peak_memory_in_tables": tables}
        if importlib.util.find_spec("torch"):
            row["pytorch_seconds"] = measure_pytorch(rows)
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
