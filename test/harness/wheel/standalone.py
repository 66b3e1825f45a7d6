"""The installed wheel differentiates and runs a program with only the libraries that it brings.

It needs nothing but NumPy, so tools/wheel/chroot.sh runs it on a bare system too.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import tensorad

N = 256
PROGRAM = f"""
!matrix = tensor<{N}x{N}xf64>
func.func @main(%a: !matrix) -> tensor<f64> {{
  %factor = tad.cholesky %a : !matrix
  %sine = math.sin %factor : !matrix
  %spectrum = tad.rfft %sine axes [1] : !matrix -> tensor<{N}x{N // 2 + 1}xcomplex<f64>>
  %zero = arith.constant dense<0.0> : tensor<f64>
  %sum = linalg.reduce ins(%spectrum : tensor<{N}x{N // 2 + 1}xcomplex<f64>>)
                       outs(%zero : tensor<f64>) dimensions = [0, 1]
    (%z: complex<f64>, %total: f64) {{
      %re = complex.re %z : complex<f64>
      %square = arith.mulf %re, %re : f64
      %next = arith.addf %total, %square : f64
      linalg.yield %next : f64
    }}
  return %sum : tensor<f64>
}}"""
# LLVM leaves these to the compiler's runtime library and to the C library.
HELPERS = """
func.func @main(%x: f64, %n: i64) -> (f16, f64, f64) {
  %half = arith.truncf %x : f64 to f16
  %wide = arith.extsi %n : i64 to i128
  %square = arith.muli %wide, %wide : i128
  %float = arith.sitofp %square : i128 to f64
  %rest = arith.remf %float, %x : f64
  return %half, %float, %rest : f16, f64, f64
}"""

random = np.random.default_rng(0)
root = random.normal(size=(N, N))
MATRIX = root @ root.T / N + np.eye(N)


def check_gradient(value, gradient):
    def loss(a):
        return (np.fft.rfft(np.sin(np.linalg.cholesky(a))).real ** 2).sum()

    step = 1e-6 * random.normal(size=(N, N))
    np.testing.assert_allclose(value, loss(MATRIX), rtol=1e-10)
    difference = (loss(MATRIX + step) - loss(MATRIX - step)) / 2
    np.testing.assert_allclose((gradient * step).sum(), difference, rtol=1e-5)


def check_module():
    check_gradient(*tensorad.compile(PROGRAM, "mode=value_and_grad", threads=2)(MATRIX))
    assert tensorad.compile(HELPERS)(1.5, 4) == (1.5, 16, 1)


def check_libraries():
    site = Path(tensorad.__file__).resolve().parents[1]
    loaded = set(map(Path, re.findall(r"/.*\.so.*", Path("/proc/self/maps").read_text())))
    own = {path.name.split(".")[0] for path in loaded if path.is_relative_to(site)}
    assert {"libomp", "libopenblas", "libsleef"} <= own, loaded
    assert not any(re.match("lib(LLVM|MLIR)", path.name) for path in loaded), loaded


def check_commands():
    def run(tool, *flags, **streams):
        subprocess.run([Path(sys.executable).with_name(tool), *flags], check=True, **streams)

    Path("loss.mlir").write_text(PROGRAM)
    np.save("a.npy", MATRIX)
    run("tensor-opt", "loss.mlir", "--tad-derive=mode=value_and_grad", "-o", "step.mlir")
    flags = "--threads=2", "--input=@a.npy", "--output=@step.npz"
    run("tensor-run", "step.mlir", "--function=main_value_and_grad", *flags)
    check_gradient(*np.load("step.npz").values())
    run("tensor-export", "--help", stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["TENSORAD_CACHE_DIR"] = folder
        check_module()
        check_libraries()
        check_commands()
    print("the wheel stands alone")
