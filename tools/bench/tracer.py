"""What the C++ tracer costs: a call, and including its header."""

import subprocess
import time

from case import BUILD, HERE, execute, save
from report import Table, format_time

SOURCE = """
#include <tensorad/tensorad.h>

double slope(double x) {
  auto cube = [](tensorad::Tensor x) { return x * x * x; };
  return tensorad::jit(tensorad::grad(cube))(x).item();
}
"""


def time_compiler(compiler: str) -> float:
    """The least of three runs."""
    source = save("header.cpp", SOURCE)
    flags = ["-std=c++20", "-O2", f"-I{HERE.parents[1] / 'include'}", "-c", "-o", "/dev/null"]
    times = []
    for _ in range(3):
        start = time.perf_counter()
        execute([compiler, *flags, source])
        times.append(time.perf_counter() - start)
    return min(times)


def measure_tracer() -> None:
    build = ["cmake", "--build", str(BUILD), "--target", "tracer-call"]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    whole, alone = map(float, execute([BUILD / "bin/tracer-call"]).stdout.split())
    table = Table("The C++ tracer, on one core", "What", "Time")
    table.add("A call of a jitted scalar function", format_time(alone))
    table.add("The same, from a `double` to a `double`", format_time(whole))
    for compiler in "clang++-22", "g++":
        table.add(
            f"Compiling a file that uses it, `{compiler} -O2`", format_time(time_compiler(compiler))
        )
