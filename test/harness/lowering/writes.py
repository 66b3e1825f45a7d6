"""After `--tad-to-linalg` each index of a result is a loop, and no value has changed."""

import re

import numpy as np

from harness.cpu.program import ADD, COPY, MULTIPLY_ADD, Program, agree, names, types
from harness.lowering.products import output, run

SUBTRACT = "%r = arith.subf %o, %a : $E"
BY_POSITION = (
    "%i = linalg.index 0 : index; %n = arith.index_cast %i : index to i32; "
    "%x = arith.sitofp %n : i32 to $E; %m = arith.addf %a, %x : $E; %r = arith.addf %m, %o : $E"
)
# The sizes of the loops i and k, the result's shape and indices, and the body.
CASES = [
    ((4, 3), (10,), "2 * i + k", ADD),
    ((4, 2), (8,), "2 * i + k", SUBTRACT),
    ((4, 2), (12,), "3 * i + k", BY_POSITION),
    ((2, 9), (11,), "2 * i + k", ADD),
    ((4, 3), (13,), "2 * i + 3 * k", ADD),
    ((4, 3), (9,), "i + 2 * k + 1", BY_POSITION),
    ((4, 3), (6,), "i - k + 2", ADD),
    ((4, 3), (4, 6), "i, i + k", ADD),
    ((4, 3), (6, 6), "i + k, i - k + 2", ADD),
    ((4, 3), (4, 4), "i, i", ADD),
    ((4, 3), (2, 4), "1, i", ADD),
    ((4, 3), (9, 3), "7 - 2 * i, k", COPY),
    ((0, 3), (5,), "2 * i + k", ADD),
    ((4, 0), (5,), "2 * i + k", ADD),
]


def scatter(p, shape, coordinates, index_dims):
    """The indices repeat, and some are negative."""
    values, dest = p.static(p.input((3, 4, 2), "f32", special=True)), p.input(shape, "f32")
    sizes = [values.shape[dim] for dim in index_dims]
    indices = [p.given(p.rng.integers(-1, 3, sizes), "index") for c in coordinates if c < 0]
    text = f"tad.scatter_add {values} into {dest}[{names(indices)}] coordinates {coordinates} "
    text += f"index_dims {index_dims} : ({types([values, dest, *indices])}) -> $T"
    p.output(text, p.define(shape, "f32", text))


def check(dynamic):
    p = Program(0, dynamic)
    for sizes, shape, indices, body in CASES:
        if all(sizes) or dynamic:
            terms = p.input(sizes, "f32", special=True)
            init = p.input(shape, "f32")
            p.output(indices, p.generic("ik", [(terms, "i, k")], [(init, indices)], body))
    factors = [(p.input((3, 3), "f32"), indices) for indices in ("i, k", "k, j")]
    part = p.extract(p.input((5, 5), "f32"), (1, 2), (3, 3))
    p.output("a sum into a slice", p.generic("ijk", factors, [(part, "i, j")], MULTIPLY_ADD))
    scatter(p, (3, 5, 2), [0, -1, 2], [0, 1])
    scatter(p, (3, 6, 3), [-1, 1, -1], [1, 2])

    lowered = output("tensor-opt", "--tad-to-linalg", "--mlir-print-local-scope", text=p.text())
    assert "scf.for" not in lowered and "scf.while" not in lowered
    for indices in re.findall(r"-> \(([^)]*)\)>\], iterator_types", lowered):
        loops = indices.split(", ")
        assert loops == [f"d{dim}" for dim in range(len(loops))], indices
    arguments = [np.int64(0), *(data for _, data in p.arguments)]
    results = zip(p.results, run(lowered, arguments, "-O0"), p.run(["-O0"]), strict=True)
    for (label, _), actual, expected in results:
        assert agree(actual, expected), (label, actual, expected)


if __name__ == "__main__":
    check(dynamic=False)
    check(dynamic=True)
