"""What the C++ tracer costs: a call, an eager step, and including its header."""

import os
import subprocess

from case import BUILD, HERE, execute, save
from report import Table, format_time

INCLUDE = "#include <tensorad/tensorad.h>\n"
USE = """
double slope(double x) {
  auto cube = [](tensorad::Tensor x) { return x * x * x; };
  return tensorad::jit(tensorad::grad(cube))(x).item();
}
"""


def get_time_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def time_compiler(compiler: str, text: str) -> float:
    """The least processor time of three runs."""
    source = save("header.cpp", text)
    flags = ["-std=c++20", "-O2", f"-I{HERE.parents[1] / 'include'}", "-c", "-o", "/dev/null"]
    times = []
    for _ in range(3):
        start = get_time_of_children()
        execute([compiler, *flags, source])
        times.append(get_time_of_children() - start)
    return min(times)


def measure_tracer() -> None:
    build = ["cmake", "--build", str(BUILD), "--target", "tracer-call"]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    whole, alone, eager = map(float, execute([BUILD / "bin/tracer-call"]).stdout.split())
    table = Table("The C++ tracer, on one core", "What", "Time")
    table.add("A call of a jitted scalar function", format_time(alone))
    table.add("The same, from a `double` to a `double`", format_time(whole))
    table.add("An eager training step of a tiny perceptron", format_time(eager))
    for name, text in ("Including the header", INCLUDE), ("With `jit(grad(f))`", INCLUDE + USE):
        for compiler in "clang++-22", "g++":
            table.add(f"{name}, `{compiler} -O2`", format_time(time_compiler(compiler, text)))
