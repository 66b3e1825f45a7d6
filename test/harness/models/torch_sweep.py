"""Checks a table of functions to third order, in both modes, against differences of their values.

A derivative is checked wherever it exists, and a value everywhere. Arguments name the functions
to check, by default all.
"""

import sys
import zlib
from collections import Counter
from functools import partial

import numpy as np
import torch
from torch.utils._pytree import tree_leaves

import tensorad
from harness.models.differences import ORDERS, differentiate, is_polynomial
from tensorad.export import export

torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)
np.seterr(all="ignore")
GROUP_SIZE = 8
EVERYWHERE = (0, 1, -1, 0.5)
TIES = (0, 0, 0, 1, 1, -1, 0.5, -0.5, 2, 3, -3)
FAR = (1e-9, -1e-5, 1e-3, -0.02, 0.31, 7, -12, 25, -40, 800, -800)
counts = Counter()


def get_points(random, size):
    """Ties of all elements, ties of some, extremes, and ordinary points."""
    return np.array(
        [
            *(np.full(size, float(x)) for x in EVERYWHERE),
            *(random.choice(TIES, size) for _ in range(3)),
            np.resize(random.permutation(FAR), size),
            np.where(random.random(size) < 0.3, 0, random.normal(size=size)),
            random.normal(size=size),
            random.uniform(0.2, 0.8, size),
            random.uniform(1.2, 3, size),
        ]
    )


class Case:
    """A function as one from a vector to a vector, and its true derivatives at each point."""

    def __init__(self, name, function, *shapes):
        self.name, self.function, self.shapes = name, function, shapes
        self.sizes = [int(np.prod(shape)) for shape in shapes]
        self.random = np.random.default_rng(zlib.crc32(name.encode()))
        self.points = get_points(self.random, sum(self.sizes))
        self.directions = self.random.uniform(-1, 1, self.points.shape)
        fits = map(differentiate, map(self.get_line, self.points, self.directions))
        self.want, self.exists, self.accuracy = map(np.array, zip(*fits, strict=True))
        self.weights = self.random.uniform(0.5, 1.5, self.want[:, 0].shape)

    def __call__(self, x):
        parts = zip(x.split(self.sizes), self.shapes, strict=True)
        results = tree_leaves(self.function(*(part.reshape(shape) for part, shape in parts)))
        return torch.cat([y.double().flatten() for y in results])

    def get_line(self, point, direction, other=0, s=0):
        return lambda t: self(torch.tensor(point + t * (direction + s * other))).numpy()

    def drop_false_derivatives(self, i, order):
        for other in self.random.uniform(-1, 1, (4, self.points.shape[1])):
            lines = partial(self.get_line, self.points[i], self.directions[i] / 3, other)
            self.exists[i, order:] &= is_polynomial(lines, order)

    def check_forward(self, got):
        """`got` is by point, order and element."""
        for order in ORDERS:
            want, accuracy = self.want[:, order], 10 * self.accuracy[:, order]
            differs = ~np.isclose(got[:, order], want, rtol=1e-12, atol=accuracy, equal_nan=True)
            if order:
                for i in np.flatnonzero((differs & self.exists[:, order]).any(1)):
                    self.drop_false_derivatives(i, order)
                differs &= self.exists[:, order]
            counts[f"forward, order {order}"] += self.exists[:, order].sum() if order else want.size
            for i, j in np.argwhere(differs)[:1]:
                yield self.describe("forward", order, i, got[i, order, j], want[i, j], f"[{j}]")
        if not self.exists[:, -1].any():
            yield f"{self.name}: no point has a third derivative"

    def get_cotangents(self):
        """For each order from 1, the weights of the elements that have such a derivative."""
        return self.weights[:, None] * self.exists[:, 1:]

    def check_reverse(self, got):
        """`got` is by point, order from 1, and argument: the gradient of the order before."""
        weights = self.get_cotangents()
        got = (got * self.directions[:, None]).sum(2)
        want, accuracy = (
            (weights * np.where(weights, x[:, 1:], 0)).sum(2) for x in (self.want, self.accuracy)
        )
        is_checked = self.exists[:, 1:].any(2)
        counts["reverse"] += is_checked.sum()
        for i, k in np.argwhere(is_checked & ~(abs(got - want) <= 10 * accuracy))[:1]:
            yield self.describe("reverse", k + 1, i, got[i, k], want[i, k])

    def describe(self, mode, order, i, got, want, element=""):
        point = self.points[i][:24].round(9).tolist()
        return f"{self.name}{element}: {mode} order {order} is {got}, not {want}, at {i}: {point}"


class Group(torch.nn.Module):
    def __init__(self, cases):
        super().__init__()
        self.cases = cases

    def forward(self, *vectors):
        return [case(x) for case, x in zip(self.cases, vectors, strict=True)]


def run_thrice(text, mode, count, *arguments):
    """The results of the third derivative by the first `count` arguments, for a batch of them."""
    derive = [f"mode={mode} wrt={','.join(map(str, range(count)))}"] * 3
    compiled = tensorad.compile(text, [*derive, "mode=vmap"], threads=1)
    results = compiled(*(x for side in arguments for x in side))
    return [results[i::count] for i in range(count)]


def check_group(cases):
    points, directions = [case.points for case in cases], [case.directions for case in cases]
    text = export(Group(cases), [torch.tensor(x[-2]) for x in points]).text

    # Each `jvp` doubles the results, so those of order k come after 2^k - 1 others.
    results = run_thrice(text, "jvp", len(cases), points, *[directions] * 3)
    for case, got in zip(cases, results, strict=True):
        yield from case.check_forward(np.stack([got[2**k - 1] for k in ORDERS], 1))

    # Each order has cotangents of its own, and so a copy of each point.
    x, v = ([np.repeat(a, 3, 0) for a in side] for side in (points, directions))
    w = [case.get_cotangents().reshape(len(x[0]), -1) for case in cases]
    no_x, no_y = ([np.zeros_like(a) for a in side] for side in (x, w))
    results = run_thrice(text, "vjp", len(cases), x, w, no_y, v, no_y, no_x, v)
    for case, got in zip(cases, results, strict=True):
        yield from case.check_reverse(np.stack([got[k + 1][k::3] for k in range(3)], 1))


def main():
    from harness.models.torch_functions import FUNCTIONS

    cases = [Case(name, *FUNCTIONS[name]) for name in sys.argv[1:] or FUNCTIONS]
    groups = (cases[i : i + GROUP_SIZE] for i in range(0, len(cases), GROUP_SIZE))
    faults = [fault for group in groups for fault in check_group(group)]
    print(*faults, f"{len(cases)} functions, {len(faults)} faults", sep="\n")
    print(*(f"{count} checks: {kind}" for kind, count in counts.items()), sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
