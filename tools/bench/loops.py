"""Loop nests on memrefs: their value and gradient, beside the value as clang compiles it.

Each of nests/*.mlir has a twin in C, which checks its results and, by differences, its gradient.
"""

import ctypes
import os
import statistics
import sys
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from case import CORES, HERE, OUTPUT, ROUND_SECONDS, TensorAD, execute, load, time_in_turn
from report import Table, format_time

Arrays = list[np.ndarray[Any, Any]]
RANDOM = np.random.default_rng(0)


@dataclass
class Nest:
    arguments: Arrays
    written: list[int]
    """The positions of the arguments that it writes."""


def draw(*shapes: tuple[int, ...]) -> Arrays:
    return [np.asarray(RANDOM.uniform(0.5, 1.5, shape)) for shape in shapes]


def draw_definite(size: int) -> Arrays:
    (a,) = draw((size, size))
    return [a + a.T + size * np.eye(size)]


def draw_sparse(rows: int) -> Arrays:
    starts = np.cumsum([0, *RANDOM.integers(1, 20, rows)])
    columns = RANDOM.integers(0, rows, starts[-1])
    return [np.asarray(rows), starts, columns, *draw(columns.shape, (rows,), (rows,))]


def draw_particles(count: int, cells: int) -> Arrays:
    # None is so near the edge of a cell that a difference would cross it.
    positions = RANDOM.integers(0, cells - 1, count) + RANDOM.uniform(0.01, 0.99, count)
    return [np.asarray(count), positions, *draw((count,), (cells,))]


def draw_nests() -> dict[str, Nest]:
    square, grid = (256, 256), (200, 200)
    return {
        "gemm": Nest(draw((), (), square, square, square), [2]),
        "normal": Nest(draw((1500, 1200), (1200,), (1200,)), [2]),
        "gram": Nest(draw(square, square), [0]),
        "cholesky": Nest(draw_definite(300), [0]),
        "lu": Nest(draw_definite(300), [0]),
        "heat": Nest(draw(grid, grid), [0, 1]),
        "seidel": Nest(draw(grid, grid), [0]),
        "sparse": Nest(draw_sparse(50_000), [5]),
        "deposit": Nest(draw_particles(500_000, 4096), [3]),
        "forces": Nest(draw((1000, 3), (1000,), (1000, 3)), [2]),
    }


class Twin:
    """The C program, as a timer."""

    def __init__(self, name: str, nest: Nest) -> None:
        library = OUTPUT / f"{name}.so"
        flags = ["-O3", "-march=native", "-shared", "-fPIC"]
        execute(["clang-22", *flags, HERE / f"nests/{name}.c", "-o", library, "-lm"])
        self.function, self.nest = ctypes.CDLL(str(library)).run, nest

    def call(self, arguments: Arrays) -> tuple[Arrays, float]:
        """The final contents of what it writes, and the seconds that it took."""
        given = [x.copy() if n in self.nest.written else x for n, x in enumerate(arguments)]
        words = [x.ctypes if x.ndim else np.ctypeslib.as_ctypes(x) for x in given]
        start = time.perf_counter()
        self.function(*words)
        return [given[n] for n in self.nest.written], time.perf_counter() - start

    def __call__(self) -> float:
        times: list[float] = []
        while sum(times) < ROUND_SECONDS:
            times.append(self.call(self.nest.arguments)[1])
        return statistics.median(times)


def check(name: str, twin: Twin, seeds: Arrays, results: Arrays) -> None:
    arguments, step = twin.nest.arguments, 1e-6
    values, gradients = results[: len(seeds)], iter(results[len(seeds) :])
    for ours, theirs in zip(values, twin.call(arguments)[0], strict=True):
        if not np.abs(ours - theirs).max() <= 1e-10 * np.abs(theirs).max():
            raise SystemExit(f"{name}: TensorAD and C differ")
    for n, x in enumerate(arguments):
        if x.dtype.kind != "f":
            continue
        (direction,) = draw(x.shape)
        ahead, behind = (
            twin.call([*arguments[:n], np.asarray(x + h * direction), *arguments[n + 1 :]])[0]
            for h in (step, -step)
        )
        change = sum(np.vdot(s, a - b) for s, a, b in zip(seeds, ahead, behind, strict=True))
        if not np.isclose(np.vdot(next(gradients), direction), change / (2 * step), rtol=1e-5):
            raise SystemExit(f"{name}: the gradient by argument {n} is wrong")


def measure_nest(name: str, nest: Nest) -> dict[str, float]:
    inputs, cotangents, results = (OUTPUT / f"{name}-{part}.npz" for part in ("in", "ct", "out"))
    seeds = draw(*(nest.arguments[n].shape for n in nest.written))
    np.savez(inputs, *nest.arguments)
    np.savez(cotangents, *seeds)
    wrt = ",".join(str(n) for n, x in enumerate(nest.arguments) if x.dtype.kind == "f")
    flags = [str(HERE / f"nests/{name}.mlir"), f"--input=@{inputs}"]
    derived = [*flags, f"--derive=mode=vjp wrt={wrt}", f"--input=@{cotangents}"]
    twin, both = Twin(name, nest), TensorAD(derived, outputs=[f"--output=@{results}"])
    check(name, twin, seeds, load(results))
    return time_in_turn({"C": twin, "value": TensorAD(flags), "both": both})


def measure_loops(names: list[str] | None = None) -> None:
    columns = ["C: value", "TensorAD: value", "TensorAD: value and gradient", "That ÷ C"]
    table, ratios = Table("Loop nests, on one core", "Nest", *columns), []
    os.sched_setaffinity(0, CORES[-1:])
    for name, nest in draw_nests().items():
        if not names or name in names:
            seconds = measure_nest(name, nest)
            ratios.append(seconds["both"] / seconds["C"])
            table.add(name, *map(format_time, seconds.values()), f"{ratios[-1]:.2f}")
    os.sched_setaffinity(0, CORES)
    table.add("geometric mean", "", "", "", f"**{statistics.geometric_mean(ratios):.2f}**")


if __name__ == "__main__":
    measure_loops(sys.argv[1:])
