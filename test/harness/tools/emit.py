"""Calls the libraries that `tensor-run --emit` writes."""

import ctypes
import os
import shlex
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_bool, c_double, c_float, c_int64, c_uint16
from pathlib import Path

import numpy as np


class Library:
    def __init__(self, name, program, *flags):
        command = ["tensor-run", "-", f"--emit={name}.so", *flags]
        subprocess.run(command, input=program, text=True, check=True)
        subprocess.run(["c++", "-fsyntax-only", "-xc++", f"{name}.h"], check=True)
        library = ctypes.CDLL(f"./{name}.so")
        name = name.replace(" ", "_") + "_main"
        self.function, self.error = library[name], library[f"{name}_error"]
        self.free = library[f"{name}_free"]
        self.error.restype = ctypes.c_char_p

    def __call__(self, *arguments):
        """The error's message, which is empty exactly if the status is 0."""

        def convert(x):
            if isinstance(x, np.ndarray):
                return ctypes.c_void_p(x.ctypes.data)
            return c_int64(x) if isinstance(x, int) else x

        status = self.function(*map(convert, arguments))
        assert status == bool(self.error())
        return self.error().decode()


add = Library(
    "two words",
    """func.func @main(%a: tensor<?x2xf64>, %b: tensor<?x2xf64>)
        -> (tensor<?x2xf64>, tensor<?x2xf64>) {
      %sum = arith.addf %a, %b : tensor<?x2xf64>
      return %sum, %a : tensor<?x2xf64>, tensor<?x2xf64>
    }""",
)


def check_add(rows):
    """Errors and allocated results belong to the thread of the call."""
    # The slice is aligned to no more than an element.
    a = np.arange(2.0 * rows + 1)[1:].reshape(rows, 2)
    for _ in range(50):
        data, size = ctypes.POINTER(c_double)(), c_int64(-1)
        results = byref(data), byref(size), None, None
        assert "<stdin>:3:" in add(a, rows, a, rows + 1, *results)
        assert not data and size.value == -1
        assert add(a, rows, a, rows, *results) == ""
        assert size.value == rows and data[: a.size] == list(2 * a.ravel())
        add.free(data)


with ThreadPoolExecutor(4) as pool:
    list(pool.map(check_add, [0, 1, 7, 3000, 4000, 5000]))
x, nowhere = np.zeros(2), [None] * 4
assert add(x, -1, x, 1, *nowhere) == "error: argument 0 has a negative size"
assert add(x, 1, None, 1, *nowhere) == "error: argument 1 is a null pointer"
assert add(x, 1 << 62, x, 1, *nowhere) == "error: argument 0 is larger than any memory"
assert "out of memory" in add(x, 1 << 50, x, 1 << 50, *nowhere)

# A result may go where a donated argument was, even where another result was computed.
swap = Library(
    "swap",
    """func.func @main(%a: tensor<3xf64> {tad.donated}, %b: tensor<3xf64> {tad.donated})
        -> (tensor<3xf64>, tensor<3xf64>) {
      %c = arith.negf %a : tensor<3xf64>
      %d = arith.addf %b, %b : tensor<3xf64>
      return %d, %c : tensor<3xf64>, tensor<3xf64>
    }""",
)
a, b = np.array([1.0, 2, 3]), np.array([4.0, 5, 6])
assert swap(a, b, a, b) == "" and [*a, *b] == [8, 10, 12, -1, -2, -3]
assert swap(a, a, b, a) == "" and [*b, *a] == [16, 20, 24, -8, -10, -12]

scalars = Library(
    "scalars",
    """func.func @main(%flag: i1, %x: f32) -> (i1, bf16, f16, tensor<f32>) {
      %half = arith.truncf %x : f32 to f16
      %brain = arith.truncf %x : f32 to bf16
      %t = tensor.from_elements %x : tensor<f32>
      return %flag, %brain, %half, %t : i1, bf16, f16, tensor<f32>
    }""",
    "-O0",
    "--mcpu=x86-64",
)
results = c_bool(), c_uint16(), c_uint16(), c_float()
assert scalars(c_bool(True), c_float(1.5), *map(byref, results)) == ""
assert [x.value for x in results] == [True, 0x3FC0, 0x3E00, 1.5]
assert Library("nothing", "func.func @main() { return }")() == ""

LARGE = """func.func @main(%x: tensor<1000000xf64>) -> tensor<1000000xf64> {
      %y = math.atan %x : tensor<1000000xf64>
      return %y : tensor<1000000xf64>
    }"""
threaded = Library("threaded", LARGE, "--threads=2")
x, y = np.linspace(-5, 5, 1000000), np.empty(1000000)
assert threaded(x, y) == ""
np.testing.assert_allclose(y, np.arctan(x), rtol=1e-14)

# A shared library may bring an OpenMP of its own.
mapped = Path("/proc/self/maps").read_text().split()
shutil.copy(next(word for word in mapped if "/libomp" in word), "own.so")
command = ["tensor-run", "-", "--input=1000000xf64", "--threads=2", "--shared-libs=own.so"]
subprocess.run(command, input=LARGE, text=True, check=True)

# A child can call a library that another thread was in the middle of.
churn = Library(
    "churn",
    """func.func @main(%n: index) -> f64 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %size = arith.constant 4000 : index
      %zero = arith.constant 0.0 : f64
      scf.for %i = %c0 to %n step %c1 {
        %more = arith.addi %size, %c1 : index
        %buffer = memref.alloc(%more) : memref<?xf64>
        func.call @touch(%buffer) : (memref<?xf64>) -> ()
        memref.dealloc %buffer : memref<?xf64>
      }
      return %zero : f64
    }
    func.func @touch(%buffer: memref<?xf64>) attributes {no_inline} {
      %c0 = arith.constant 0 : index
      %one = arith.constant 1.0 : f64
      memref.store %one, %buffer[%c0] : memref<?xf64>
      return
    }""",
)
done = threading.Event()


def keep_calling():
    while not done.is_set():
        churn(100_000, None)


worker = threading.Thread(target=keep_calling, daemon=True)
worker.start()
for _ in range(40):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        os._exit(len(churn(1, None)))
    assert os.waitpid(child, 0)[1] == 0
done.set()
worker.join()

EXTERNAL = """func.func private @triple(f64) -> f64
    func.func @main(%x: f64) -> f64 {
      %y = func.call @triple(%x) : (f64) -> f64
      return %y : f64
    }"""
Path("triple.c").write_text("double triple(double x) { return 3 * x; }")
subprocess.run(["cc", "-shared", "-fPIC", "triple.c", "-o", "triple.so"], check=True)
y = c_double()
assert Library("external", EXTERNAL, "--shared-libs=triple.so")(c_double(2), byref(y)) == ""
assert y.value == 6

# A path stays inside the header's comment, which gives it as a shell needs it.
for i, folder in enumerate(["a*/ int b; /*c", "d*\\\n/e??/\n", "{0} $f's"]):
    library = Path(folder, "triple.so").absolute()
    library.parent.mkdir(parents=True)
    shutil.copy("triple.so", library)
    command = ["tensor-run", "-", f"--emit=path{i}.o", f"--shared-libs={library}"]
    subprocess.run(command, input=EXTERNAL, text=True, check=True)
    command = ["cc", "-std=c11", "-Wall", "-Werror", "-E", "-P", f"path{i}.h"]
    assert b"triple" not in subprocess.check_output(command)
    flags = Path(f"path{i}.h").read_text().split("Link with:")[1].split(" */\n")[0]
    assert "\n" in folder or shlex.split(flags)[0] == str(library)

command = ["tensor-run", "-", "--emit=unresolved.so"]
done = subprocess.run(command, input=EXTERNAL, text=True, capture_output=True)
assert done.returncode == 1 and "triple" in done.stderr and not Path("unresolved.so").exists()

Path("mine.h").write_text("int mine;")
command = ["tensor-run", "-", "--emit=mine.so"]
done = subprocess.run(command, input="func.func @main() { return }", text=True, capture_output=True)
assert done.returncode == 1 and "did not write" in done.stderr
assert Path("mine.h").read_text() == "int mine;" and not Path("mine.so").exists()
