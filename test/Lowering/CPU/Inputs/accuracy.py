"""The inline polynomials stay within their stated error, and keep special values."""

import sys

import numpy as np
from program import DTYPES, Program

# The largest error, in units of the last place.
BOUNDS = {"exp": 1.1, "tanh": 3, "sin": 2, "cos": 2}


def get_samples(dtype, rng):
    info = np.finfo(dtype)
    exponents = rng.uniform(np.log2(info.smallest_subnormal), info.maxexp - 1, 50_000)
    limit = 1.2 * np.log(info.max)
    magnitudes = [
        np.exp2(exponents),
        *(rng.uniform(0, end, 50_000) for end in (1, 10, limit, 1e4)),
        np.arange(1, 5000) * (np.pi / 2),
        [0, np.inf, np.nan, info.max, info.smallest_subnormal],
    ]
    x = np.concatenate(magnitudes).astype(dtype)
    return np.concatenate([x, -x])


def check(name, x, actual):
    exact = getattr(np, name)(x.astype(np.longdouble))
    rounded = exact.astype(x.dtype)
    is_finite = np.isfinite(rounded)
    np.testing.assert_array_equal(actual[~is_finite], rounded[~is_finite], name)
    np.testing.assert_array_equal(np.signbit(actual[x == 0]), np.signbit(rounded[x == 0]), name)
    errors = (np.abs(actual - exact) / np.spacing(np.abs(rounded)))[is_finite]
    print(f"{name} {x.dtype}: {errors.max():.2f}")
    if not errors.max() <= BOUNDS[name]:
        sys.exit(f"{name}({x[is_finite][errors.argmax()]!r}) is off by {errors.max()} ULP")


np.seterr(all="ignore")
for element in "f32", "f64":
    p = Program(0)
    x = get_samples(DTYPES[element], p.rng)
    argument = p.tensor(x.shape, element)
    p.arguments.append((argument, x))
    for name in BOUNDS:
        p.output(name, p.apply(f"math.{name}", argument))
    for name, actual in zip(BOUNDS, p.run([]), strict=True):
        check(name, x, actual)
