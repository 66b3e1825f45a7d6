"""Arrays print as NumPy prints them, and literals read as people type them."""

import numpy as np
from harness import evaluate, identity, refuses, run, tensor_type

random = np.random.default_rng(0)
arrays = [np.array(x) for x in (12.0, -0.0, 1e-5, 1e16, 0.1 + 0.2, np.inf, -3, True)]
arrays += [np.array(x) for x in ([1.5, -20], [np.nan, -np.inf, 1], [1e-9, 1e200], [0.0], [])]
arrays += [np.array([True, False]), np.arange(-5, 2000).reshape(5, -1), np.float32([0.1, 3])]
for shape in [(40,), (3, 17), (2, 2, 3), (2000,), (8, 9, 20)]:
    arrays += [random.uniform(1, 99, shape), random.normal(size=shape) ** 9]
    arrays += [random.uniform(-9, -1, shape).astype(code) for code in ("f4", "i2")]
np.savez("arrays.npz", *arrays)
printed = run(identity(*map(tensor_type, arrays)), "--input=@arrays.npz").stdout
for array in arrays:
    text = str(array) + "\n"
    assert printed.startswith(text), f"{text}\n{printed[: len(text)]}"
    printed = printed.removeprefix(text)

literals = [
    ("f64", " +1.5E-3 ", 0.0015),
    ("f32", "0.1", np.float32(0.1)),
    ("i64", "9007199254740993", 2**53 + 1),
    ("index", "1e3", 1000),
    ("tensor<3xi1>", "[True, false,\u00a01]", [True, False, True]),
    ("tensor<4xf64>", "[nan, -inf, Infinity, −.5,]", [np.nan, -np.inf, np.inf, -0.5]),
    ("tensor<?x?xf64>", "[[1. 2.]\r\n [3. 4.]]", [[1, 2], [3, 4]]),
    ("tensor<?x?xf64>", "[[], []]", np.zeros((2, 0))),
    ("tensor<2x2xf32>", "2x2xf32=1 2 3 4", [[1, 2], [3, 4]]),
    ("tensor<2x2xf32>", "2x2xi32=[1 2][3 4]", [[1, 2], [3, 4]]),
    ("tensor<?xf16>", "3xf16=2", [2, 2, 2]),
    ("tensor<?xf32>", "2xf32", [0, 0]),
]
types, texts, values = zip(*literals, strict=True)
results, notes = evaluate(identity(*types), *(f"--input={text}" for text in texts))
assert not notes
for got, want in zip(results, values, strict=True):
    np.testing.assert_array_equal(got, want)

for type, text, message in [
    ("f64", "", "the literal is empty"),
    ("f64", "1.5x", "argument 0 of @main needs f64: '1.5x' is not a number"),
    ("f64", "1,5", "need brackets"),
    ("f64", "1e999", "out of the range of f64"),
    ("f64", "arrays.npz", "write --input=@arrays.npz"),
    ("f16", "1e6", "f16 cannot hold 1e6"),
    ("i8", "128", "i8 cannot hold 128"),
    ("i32", "0.5", "i32 cannot hold 0.5"),
    ("tensor<2xf64>", "1", "needs 2xf64, but got f64"),
    ("tensor<2xf64>", "[1, 2", "a '[' is not closed"),
    ("tensor<2xf64>", "[1, 2]]", "no matching '['"),
    ("tensor<2xf64>", "[1,,2]", "a number is missing"),
    ("tensor<2xf64>", "2xf64=1 2 3", "has 2 elements, but 3 are given"),
    ("f64", "f64=1 2", "has 1 element, but 2 are given"),
    ("tensor<2xf64>", "2xreal=1", "'2xreal' is not a type"),
    ("tensor<?xf64>", "999999999999999999xf64=1", "out of memory"),
    ("tensor<?x?xf64>", "[[1, 2], [3]]", "have 2 and 1 items"),
    ("tensor<?x?xf64>", "[[1], 2]", "are mixed"),
    ("tensor<?x?xf64>", "[1, [2]]", "are mixed"),
    ("f64", "[" * 50_000, "nested more than 1000 deep"),
]:
    refuses(identity(type), [f"--input={text}"], message)
