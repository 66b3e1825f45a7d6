"""Compares three orders of derivative of JAX's library, in both modes, with differences of values.

usage: sweep.py [PATTERN...]

With no pattern it leaves out those that are slow and only combine others. '*' takes all.

Each function is followed along lines through each of its points. A polynomial is fitted to JAX's
values on either side of the point, and an order counts if the two sides agree up to it.
"""

import sys
from collections import Counter
from fnmatch import fnmatch

import jax
import jax.numpy as jnp
import numpy as np

from harness.models.jax.compare import QUICKLY
from harness.models.jax.orders import export_text, run

# isort: split
from harness.models.jax.library import CASES

ORDER, TOLERANCE, FUNCTIONS_AT_ONCE = 3, 1e-4, 12
SLOW = [f"stats.{name}.*" for name in ("beta", "betabinom", "chi2", "gamma", "truncnorm")]
SLOW += ["stats.*.p[dm]f", "stats.*.logcdf", "stats.*.logsf", "stats.gaussian_kde*", "stats.mode"]
SLOW += ["*.gmres", "*.expm_frechet", "lax.betainc", "special.gammainc*", "special.zeta", "Slerp.*"]
SLOW += ["stats.*.sf", "stats.*.isf", "stats.poisson.[ce]*", "stats.dirichlet.*", "stats.nbinom.*"]
SLOW += ["*.det:4", "*.bicgstab", "*.expm", "*.tensorinv", "*.tensorsolve", "lax.*_grad*"]
SLOW += [
    "special.beta",
    "special.betainc",
    "special.comb",
    "special.hyp2f1",
    "special.multigammaln",
]
EACH_MODE = ["forward"] * ORDER, ["reverse"] * ORDER
REACH, NODES = 0.04, 10
STEPS = REACH * (1 + np.polynomial.chebyshev.chebpts1(NODES)) / 2


def get_lines(points):
    """Points and directions: one that moves every argument, and each alone if they are few."""
    size = points.shape[1]
    directions = [np.cos(np.arange(size) ** 2 * 1.7), *np.eye(size)[: size * (1 < size < 4)]]
    return np.repeat(points, len(directions), 0), np.tile(directions, (len(points), 1))


def along_lines(function, points):
    """A weighted sum of the function's float results, by the step along each line."""

    def total(step, point, direction):
        results = jax.tree.leaves(function(point + step * direction))
        flat = jnp.concatenate(
            [x.ravel() for x in results if jnp.issubdtype(x.dtype, jnp.floating)]
        )
        return (flat * (1.5 + np.sin(np.arange(len(flat))))).sum()

    return lambda steps: jax.vmap(total)(steps, *get_lines(points))


def differentiate(steps, values):
    """The derivatives at 0 of the polynomial through each column."""
    centre, scale = steps.mean(), 2 / REACH
    basis = np.polynomial.chebyshev
    fit = np.linalg.inv(basis.chebvander((steps - centre) * scale, NODES - 1))
    rows = [basis.chebval(-centre * scale, basis.chebder(fit, n, scale)) for n in range(ORDER + 1)]
    return np.array(rows) @ values


def check(names, counts):
    """Returns the faults."""
    functions = [along_lines(*CASES[name]) for name in names]
    lines = [(name, *x) for name in names for x in zip(*get_lines(CASES[name][1]), strict=True)]
    ends = np.cumsum([len(get_lines(CASES[name][1])[0]) for name in names])

    def together(steps):
        parts = jnp.split(steps, ends[:-1])
        return jnp.concatenate([f(part) for f, part in zip(functions, parts, strict=True)])

    origin = np.zeros(len(lines))
    by_jax = jax.jit(together, compiler_options=QUICKLY)
    left, right = (
        differentiate(steps, np.array([by_jax(origin + step) for step in steps]))
        for steps in (-STEPS, STEPS)
    )
    margin = TOLERANCE * np.maximum.accumulate(np.maximum(abs(right), 0.1))
    agree = abs(left - right) <= margin
    agree[0] &= abs(by_jax(origin) - right[0]) <= margin[0]
    is_smooth = np.logical_and.accumulate(agree)
    counts.update(functions=len(names), lines=len(lines), kinks=np.sum(~is_smooth[-1]))

    faults = [
        f"{name} is not smooth at its first point"
        for i, (name, point, _) in enumerate(lines)
        if np.array_equal(point, CASES[name][1][0]) and not is_smooth[-1, i]
    ]
    text = export_text(together, origin)
    for chain, got in zip(EACH_MODE, run(text, origin, *EACH_MODE), strict=True):
        counts.update(derivatives=is_smooth[1 : len(got)].sum())
        is_right = abs(got - right[: len(got)]) <= 2 * margin[: len(got)]
        for order, i in np.argwhere(is_smooth[: len(got)] & ~is_right):
            name, point, direction = lines[i]
            where = f"{name} at {point[:6]} along {direction[:6].round(2)}"
            faults += [
                f"{where}: {chain[:order]} is {got[order, i]:.6g}, not {right[order, i]:.6g}"
            ]
    return faults


def select(patterns):
    return [name for name in CASES if any(fnmatch(name, pattern) for pattern in patterns)]


def main():
    slow = select(SLOW)
    names = select(sys.argv[1:]) if sys.argv[1:] else [name for name in CASES if name not in slow]
    counts = Counter()
    for start in range(0, len(names), FUNCTIONS_AT_ONCE):
        group = names[start : start + FUNCTIONS_AT_ONCE]
        print(group[0], "to", group[-1], flush=True)
        faults = check(group, counts)
        counts.update(faults=len(faults))
        print(*faults, sep="\n", end="\n" * bool(faults), flush=True)
    print(", ".join(f"{count} {kind}" for kind, count in counts.items()))
    sys.exit(bool(counts["faults"]) or not names)


if __name__ == "__main__":
    main()
