"""Takes the derivatives of some models through IREE.

Each is run on IREE's CPU target and compared with tensor-run's, and compiled for its CUDA target.
An error is the largest difference in a result, over that result's largest entry. This exits with 1
if a step fails, or an error is over 1e-3 in float32 or 1e-9 in float64.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
from case import BUILD, Words, load
from suite import MODELS, Model

HERE = Path(__file__).resolve().parent
TOLERANCES = {"float32": 1e-3, "float64": 1e-9}
PATIENCE = 600
"""Seconds for one command."""
IREE_COMPILE: Words = [
    Path(sys.executable).parent / "iree-compile",
    "--iree-input-demote-f64-to-f32=false",
]
CPU = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    # Only the system's linker finds the math functions on f64.
    "--iree-llvmcpu-link-embedded=false",
]
CUDA = ["--iree-hal-target-device=cuda", "--iree-cuda-target=sm_80"]


class Failure(Exception):
    pass


def execute(command: Words) -> None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    except subprocess.TimeoutExpired as error:
        raise Failure(error) from None
    if done.returncode:
        words = " ".join(map(str, command))
        raise Failure(f"{words}\nexited with {done.returncode}: {done.stderr[:2000]}")


def derive(model: Model, folder: Path, tools: Path) -> Path:
    """Writes what another compiler gets: the derivative, in upstream ops."""
    path = folder / "derivative.mlir"
    passes = [f"--tad-derive={options}" for options in model.get_derivations(model.is_split)]
    execute([tools / "tensor-opt", model.program, *passes, "--tad-to-linalg", "-o", path])
    return path


def run_on_cpu(model: Model, derivative: Path, tools: Path) -> str:
    binary, ours, theirs = map(derivative.with_name, ("cpu.vmfb", "tensorad.npz", "iree.npz"))
    execute([*IREE_COMPILE, derivative, *CPU, "-o", binary])
    execute([sys.executable, HERE / "call.py", binary, model.function, model.inputs, theirs])
    flags = [f"--derive={options}" for options in model.get_derivations(is_split=False)]
    flags += [f"--input=@{model.inputs}", f"--output=@{ours}"]
    execute([tools / "tensor-run", model.program, *flags])

    errors = []
    for number, (want, got) in enumerate(zip(load(ours), load(theirs), strict=True)):
        if want.shape != got.shape:
            raise Failure(f"result {number} has the shape {got.shape}, and not {want.shape}")
        errors.append(np.abs(got - want).max() / (np.abs(want).max() or 1))
        if not errors[-1] <= TOLERANCES.get(want.dtype.name, 0):
            raise Failure(f"result {number} has an error of {errors[-1]:.1e}")
    return f"{max(errors):.0e}"


def compile_for_cuda(_: Model, derivative: Path, __: Path) -> str:
    execute([*IREE_COMPILE, derivative, *CUDA, "-o", derivative.with_name("cuda.vmfb")])
    return "compiles"


TARGETS = {"cpu": run_on_cpu, "cuda": compile_for_cuda}


def check(name: str, flags: argparse.Namespace) -> bool:
    folder = flags.folder / name
    folder.mkdir(parents=True, exist_ok=True)
    model = MODELS[name](folder)
    cells = []
    for target in flags.target:
        try:
            cells.append(TARGETS[target](model, derive(model, folder, flags.bin), flags.bin))
        except Failure as failure:
            print(f"{name}, {target}: {failure}", file=sys.stderr)
            cells.append("fails")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
    return "fails" not in cells


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/iree/run", description=__doc__)
    parser.add_argument("--model", action="append", choices=MODELS, help="by default, all")
    parser.add_argument("--target", action="append", choices=TARGETS, help="by default, both")
    parser.add_argument("--bin", type=Path, default=BUILD / "bin", help="where the tools are")
    parser.add_argument("--folder", type=Path, default=BUILD / "iree", help="for the programs")
    flags = parser.parse_args()
    if not (flags.bin / "tensor-run").is_file():
        parser.error(f"tensor-run is not in {flags.bin}; build it, or give --bin")
    flags.target = flags.target or list(TARGETS)
    print(f"| Model | {' | '.join(flags.target)} |")
    print("|---" * (1 + len(flags.target)) + "|", flush=True)
    if failed := [name for name in flags.model or MODELS if not check(name, flags)]:
        sys.exit(f"{parser.prog}: error: these failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
