"""How time and memory grow with a program, a table and a loop."""

import json
import sys

import numpy as np
from case import BUILD, HERE, OUTPUT, Case, TensorAD, Words, execute, save
from report import Table, format_time
from tracing import trace
from workloads import BAGS, WIDTH, WORKLOADS, Random, Workload, chain

# A child's peak memory starts from its parent's, so the parent has to be small.
PEAK = "import os, sys; print(os.wait4(os.spawnv(1, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"

LOOP = """
!State = tensor<1000xf64>
func.func @main(%start: !State, %steps: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rate = arith.constant dense<1.0e-6> : !State
  %end = scf.for %i = %c0 to %steps step %c1 iter_args(%x = %start) -> !State {
    %force = math.sin %x : !State
    %change = arith.mulf %rate, %force : !State
    %next = arith.addf %x, %change : !State
    scf.yield %next : !State
  } ATTRIBUTES
  %zero = arith.constant dense<0.0> : tensor<f64>
  %sum = linalg.reduce {arith.addf} ins(%end : !State) outs(%zero : tensor<f64>) dimensions = [0]
  %result = tensor.extract %sum[] : tensor<f64>
  return %result : f64
}
"""


def run_with_peak(flags: Words) -> tuple[float, float]:
    """The seconds of a call, and the peak megabytes of the whole process."""
    command = [sys.executable, "-S", "-c", PEAK, BUILD / "bin/tensor-run", *flags, "--benchmark"]
    report, kilobytes = execute(command).stdout.splitlines()
    return json.loads(report)["seconds"], int(kilobytes) * 1024e-6


def measure_checkpointing() -> None:
    title = "The gradient of a loop over 1,000 f64, on one core"
    table = Table(title, "", "Steps", "A step", "Peak memory of the process")
    # Without checkpoints, a million steps would store 8 GB.
    for name, attributes, steps in (
        ("stored", "", 10**5),
        ("checkpointed", "{tad.checkpoint}", 10**6),
    ):
        program = save("loop.mlir", LOOP.replace("ATTRIBUTES", attributes))
        inputs = ["--input=1000xf64=0.5", f"--input={steps}"]
        seconds, peak = run_with_peak([program, "--derive=mode=grad", *inputs])
        table.add(name, f"{steps:,}", format_time(seconds / steps), f"{peak:.0f} MB")


def measure_table_size() -> None:
    title = "The `embedding` step as its table grows, on one core"
    table = Table(title, "Rows", "A step", "Table", "Peak memory of the process")
    for rows in 10**5, 10**6, 10**7:
        random, batch = Random(), OUTPUT / "batch.npz"
        ids, target = random.rng.integers(0, rows, (BAGS, 8)), random.single(BAGS, WIDTH)
        np.savez(batch, ids, target)
        rows_in_theory = np.broadcast_to(np.float32(0), (rows, WIDTH))
        program = save("table.mlir", trace(WORKLOADS["embedding"], [rows_in_theory, ids, target]))
        inputs = [f"--input={rows}x{WIDTH}xf32=0.5", f"--input=@{batch}"]
        seconds, peak = run_with_peak([program, *inputs])
        size = f"{rows_in_theory.nbytes * 1e-6:.0f} MB"
        table.add(f"{rows:,}", format_time(seconds), size, f"{peak:.0f} MB")


def time_chain(operations: int) -> float:
    workload = Workload(lambda xp, x: chain(xp, x, operations), lambda r: [r.single(32, 64)])
    program = save("chain.mlir", trace(workload, workload.inputs(Random())))
    return TensorAD([program, "--derive=mode=grad", "--input=32x64xf32=0.5"]).compiling


def measure_program_length() -> None:
    table = Table("Compiling the gradient of a long program", "1,000 ops", "10,000 ops", "Ratio")
    short, long = map(time_chain, (1000, 10000))
    table.add(format_time(short), format_time(long), f"{long / short:.1f}")


def count_allocations(names: list[str]) -> None:
    counter = OUTPUT / "count_allocations.so"
    execute(["clang-22", "-shared", "-fPIC", HERE / "count_allocations.c", "-o", counter])
    table = Table("Heap allocations in a second of calls", "Workload", "Calls", "Allocations")
    for name in names:
        flags = [*Case(name).get_flags(), "--benchmark", "--benchmark-seconds=2"]
        done = execute(["env", f"LD_PRELOAD={counter}", BUILD / "bin/tensor-run", *flags])
        table.add(name, f"{json.loads(done.stdout)['calls'] // 2:,}", done.stderr.split()[-1])
