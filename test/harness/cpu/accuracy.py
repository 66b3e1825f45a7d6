"""The transcendental functions are accurate over their whole range, and keep special values."""

import sys

import numpy as np

from harness.cpu.kernels import other_processors
from harness.cpu.program import DTYPES, Program

# The largest error of the inline polynomials, in units of the last place.
BOUNDS = {"exp": 1.1, "log1p": 1.1, "tanh": 3, "sin": 2, "cos": 2}
UNARY = "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10 log1p"
UNARY += " log2 sin sinh tan tanh"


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


def check_polynomials(element):
    p = Program(0)
    x = get_samples(DTYPES[element], p.rng)
    argument = p.given(x, element)
    for name in BOUNDS:
        p.output(name, p.apply(f"math.{name}", argument))
    for name, actual in zip(BOUNDS, p.run([]), strict=True):
        check(name, x, actual)


def get_ends(dtype):
    """Pairs of arguments near which a function or a power overflows or underflows."""
    info = np.finfo(dtype)
    limits = np.array([info.max, info.tiny, info.smallest_subnormal], float)
    steps = np.exp2(np.arange(-info.nmant, 0.0))
    nearby = 1 + np.concatenate([-steps, [0], steps])
    logs = np.log(limits)
    ends = [1, *limits, *np.sqrt(limits), *logs, *np.log2(limits), *(logs + np.log(2))]
    special = np.array([0, 0.5, 1, 2, 3, np.inf, np.nan, *limits])
    special = np.concatenate([special, -special])
    x = np.outer([*ends, *np.sqrt(-logs[1:])], nearby).ravel()
    bases = np.array([2, 0.3, 1e30, 1.001], dtype).astype(float)
    exponents = np.multiply.outer(np.outer(1 / np.log(bases), logs), nearby)
    pairs = [
        (x, x[::-1]),
        (-x, x),
        np.meshgrid(special, special),
        np.broadcast_arrays(bases[:, None, None], exponents),
    ]
    return (np.concatenate(side, axis=None) for side in zip(*pairs, strict=True))


def apply_one_by_one(p, op, operands):
    """A loop of scalars, which no kernel takes over."""
    x = operands[0]
    reads = "".join(f"%e{i} = tensor.extract {t}[%i] : $T\n" for i, t in enumerate(operands))
    arguments = ", ".join(f"%e{i}" for i in range(len(operands)))
    return p.define(
        x.shape,
        x.element,
        f"scf.for %i = %zero to {p.size(x.shape[0])} step {p.size(1)} iter_args(%t = {x}) -> $T {{"
        f"{reads} %y = {op} {arguments} : {x.element}\n"
        "%u = tensor.insert %y into %t[%i] : $T\n scf.yield %u : $T }",
    )


def check_ends(element):
    """Each function agrees with libm, and has the same bits for a scalar as in a vector."""
    p = Program(0)
    x, y = (p.given(side, element) for side in get_ends(DTYPES[element]))
    calls = {name: [x] for name in UNARY.split()} | {"atan2": [x, y], "powf": [x, y]}
    for name, operands in calls.items():
        op = f"math.{name}"
        p.output(name, p.apply(op, *operands), apply_one_by_one(p, op, operands))
    libm = p.run(["-O0"])[::2]
    for flags in [], *([f"--mcpu={cpu}"] for cpu in other_processors()):
        results = p.run(flags)
        for name, want, lanes, scalars in zip(
            calls, libm, results[::2], results[1::2], strict=True
        ):
            label = f"{name} {element} {flags}"
            np.testing.assert_array_equal(lanes, scalars, label)
            info = np.finfo(want.dtype)
            np.testing.assert_allclose(
                lanes, want, 4 * info.eps, 2 * info.smallest_subnormal, err_msg=label
            )
            is_zero = want == 0
            np.testing.assert_array_equal(*np.signbit([lanes[is_zero], want[is_zero]]), label)


np.seterr(all="ignore")
for element in "f32", "f64":
    check_polynomials(element)
    check_ends(element)
