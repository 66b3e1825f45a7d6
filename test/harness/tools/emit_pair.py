"""Calls the libraries that `tensor-run --derive=mode=split --emit` writes."""

import ctypes
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, byref, c_double, c_int64, c_void_p

import numpy as np


class Pair:
    def __init__(self, name, program, options=""):
        command = ["tensor-run", "-", f"--derive=mode=split name=f {options}", f"--emit={name}.so"]
        subprocess.run(command, input=program, text=True, check=True)
        subprocess.run(["c++", "-fsyntax-only", "-xc++", f"{name}.h"], check=True)
        self.library, self.name = ctypes.CDLL(f"./{name}.so"), name

    def call(self, suffix, *arguments, result=None):
        def convert(x):
            if isinstance(x, np.ndarray):
                return c_void_p(x.ctypes.data)
            return {int: c_int64, float: c_double}.get(type(x), lambda same: same)(x)

        function = self.library[f"{self.name}_f_{suffix}"]
        function.restype = result
        return function(*map(convert, arguments))

    def run(self, half, *arguments):
        """The error's message, which is empty exactly if the status is 0."""
        status = self.call(half, *arguments, result=ctypes.c_int)
        message = self.call("error", result=ctypes.c_char_p).decode()
        assert status == bool(message)
        return message

    def forward(self, *arguments):
        residuals = c_void_p()
        assert self.run("forward", *arguments, byref(residuals)) == ""
        return residuals

    def take(self, pointer, *shape):
        array = np.reshape(pointer[: np.prod(shape)], shape)
        self.call("free", pointer)
        return array


# Its residuals are a scalar, an argument, a result, and a tape whose sizes are all dynamic.
loop = Pair(
    "loop",
    """!T = tensor<?xf64>
    func.func @main(%x: !T {tad.donated}, %w: !T, %n: index) -> !T {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %last = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) -> !T {
        %product = arith.mulf %h, %w : !T
        %next = math.sin %product : !T
        scf.yield %next : !T
      }
      %y = math.exp %last : !T
      return %y : !T
    }""",
    "wrt=0",
)


def check_loop(size, trips):
    x, w = np.random.default_rng(size).normal(size=(2, size))
    h, slope = x, 1
    for _ in range(trips):
        h, slope = np.sin(h * w), slope * w * np.cos(h * w)
    want = np.exp(h)
    y, length = POINTER(c_double)(), c_int64()
    residuals = loop.forward(x, size, w, size, trips, byref(y), byref(length))
    np.testing.assert_allclose(y[: length.value], want)
    # The residuals share no memory with the caller.
    x[:] = w[:] = np.nan
    ctypes.memset(y, 0, 8 * size)
    loop.call("free", y)

    def check_backward(seed):
        dx, length = POINTER(c_double)(), c_int64()
        outputs = byref(dx), byref(length)
        assert loop.run("backward", residuals, np.full(size, seed), size, *outputs) == ""
        np.testing.assert_allclose(loop.take(dx, length.value), seed * want * slope)
        assert "error: " in loop.run("backward", residuals, np.ones(size + 1), size + 1, *outputs)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(check_backward, [1.0, -2.0, 3.0, 4.0]))
    assert loop.run("backward", residuals, x, -1, None, None) == (
        "error: cotangent 0 has a negative size"
    )
    loop.call("free_residuals", residuals)


for sizes in [(3, 4), (1000, 7), (5, 0), (0, 2)]:
    check_loop(*sizes)

x, residuals = np.ones(1 << 17), c_void_p()
assert loop.run("backward", None, x, 1, None, None) == "error: the residuals are a null pointer"
assert "<stdin>:6:" in loop.run("forward", x, 2, x, 3, 1, None, None, byref(residuals))
assert not residuals
loop.call("free_residuals", None)

# Residuals of some megabytes are freed, whether or not they were wanted.
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
for _ in range(50):
    loop.call("free_residuals", loop.forward(x, x.size, x, x.size, 1, None, None))
    assert loop.run("forward", x, x.size, x, x.size, 1, None, None, None) == ""
assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 30_000

# A sparse gradient is two results: its rows, and their values.
lookup = Pair(
    "lookup",
    """func.func @main(%table: tensor<?x2xf64>, %ids: tensor<3xi64>) -> tensor<3x2xf64> {
      %rows = tad.embedding %table[%ids] : tensor<?x2xf64>, tensor<3xi64> -> tensor<3x2xf64>
      %y = arith.mulf %rows, %rows : tensor<3x2xf64>
      return %y : tensor<3x2xf64>
    }""",
    "sparse=0",
)
table = np.arange(200.0).reshape(100, 2)
residuals = lookup.forward(table, 100, np.array([7, 2, 7]), None)
for seed in (1.0, 3.0):
    rows, values, count = POINTER(c_int64)(), POINTER(c_double)(), c_int64()
    outputs = byref(rows), byref(count), byref(values), None
    assert lookup.run("backward", residuals, np.full((3, 2), seed), *outputs) == ""
    assert list(lookup.take(rows, count.value)) == [2, 7]
    assert (lookup.take(values, 2, 2) == seed * np.array([2 * table[2], 4 * table[7]])).all()
lookup.call("free_residuals", residuals)

# A linear function has no residuals, and an integer result no cotangent.
linear = Pair(
    "linear",
    """func.func @main(%x: f64, %n: i64) -> (i64, f64) {
      %y = arith.addf %x, %x : f64
      return %n, %y : i64, f64
    }""",
)
n, y, dx = c_int64(), c_double(), c_double()
residuals = linear.forward(4.0, 9, byref(n), byref(y))
assert linear.run("backward", residuals, 5.0, byref(dx)) == ""
assert (n.value, y.value, dx.value) == (9, 8, 10)
linear.call("free_residuals", residuals)
