"""The wheel's tensor-run behaves as the executable does, though Python starts it."""

import ctypes
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np

from harness.wheel.standalone import MATRIX, PROGRAM, check_gradient

TOOLS = Path(sys.executable).with_name("tensor-run"), Path(sys.argv[1], "tensor-run")
Path("loss.mlir").write_text(PROGRAM)
Path("same.mlir").write_text("func.func @main(%x: f64) -> f64 { return %x : f64 }")


def run(tool, *flags, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    done = subprocess.run([tool, *flags], **streams)
    return done.returncode, done.stdout, done.stderr


def interrupt(tool, number):
    """Sends the signal once the tool reads its program."""
    Path("pipe").unlink(missing_ok=True)
    os.mkfifo("pipe")
    with subprocess.Popen([tool, "pipe"], stderr=subprocess.PIPE) as process, open("pipe", "w"):
        process.send_signal(number)
        return process.wait(), process.stderr.read()


def write_to_nobody(tool):
    reader, writer = os.pipe()
    os.close(reader)
    return run(tool, "same.mlir", "--input=1", stdout=writer)


signal.signal(signal.SIGINT, signal.default_int_handler)
for trial in (
    lambda tool: run(tool, "same.mlir", "--input=1", "--derive=mode=value_and_grad"),
    lambda tool: run(tool, "same.mlir"),
    lambda tool: run(tool, b"missing \xff.mlir"),
    lambda tool: run(tool, "--help"),
    lambda tool: run(tool, "--no-such-flag")[0],
    lambda tool: interrupt(tool, signal.SIGINT),
    lambda tool: interrupt(tool, signal.SIGTERM),
    write_to_nobody,
):
    installed, built = map(trial, TOOLS)
    assert installed == built, (installed, built)

# An emitted library finds the wheel's SLEEF, OpenMP and OpenBLAS.
flags = "--derive=mode=value_and_grad", "--threads=2", "--emit=loss.so"
subprocess.run([TOOLS[0], "loss.mlir", *flags], check=True)
value, gradient = np.empty(()), np.empty_like(MATRIX)
function = ctypes.CDLL("./loss.so").loss_main_value_and_grad
assert function(MATRIX.ctypes, value.ctypes, gradient.ctypes) == 0
check_gradient(value, gradient)
maps = Path("/proc/self/maps").read_text()
assert all(f"/_libraries/lib{name}.so" in maps for name in ("omp", "openblas", "sleef")), maps
