"""Derivatives along a line from a function's values alone, where it has any."""

import numpy as np
from numpy.polynomial import chebyshev

ORDERS = range(4)
# What the differences can tell apart at each order, relative to the function's size.
TOLERANCES = np.array([1e-12, 2e-10, 2e-7, 5e-5])
REACH = 0.04
NODES = chebyshev.chebpts1(11)
# Row k takes the values at the nodes to the k-th derivative of their interpolant at -1.
FIT = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1))
WEIGHTS = np.array([chebyshev.chebval(-1, chebyshev.chebder(FIT, k)) for k in ORDERS])


def from_one_side(line, reach):
    values = np.array([line(reach * (node + 1) / 2) for node in NODES])
    return (WEIGHTS @ values) * np.array([(2 / reach) ** k for k in ORDERS])[:, None]


def differentiate(line):
    """The derivatives at 0 of a vector-valued `line`, which of them exist, and their accuracy.

    Each has a row for each order. One exists if both sides agree on it and on those before it.
    """
    value = line(0)
    left, right = from_one_side(line, -REACH), from_one_side(line, REACH)
    derivatives = (left + right) / 2
    sizes = np.maximum.accumulate(np.nan_to_num(abs(derivatives), nan=0, posinf=0))
    accuracy = TOLERANCES[:, None] * np.maximum(sizes, 1)
    agree = abs(left - right) <= accuracy
    agree[0] &= abs(value - derivatives[0]) <= accuracy[0]
    derivatives[0] = value
    return derivatives, np.logical_and.accumulate(agree), accuracy


def is_polynomial(get_line, order):
    """Whether each element's derivative is a polynomial in the direction, as a true one is.

    |x|·|y| is smooth along every line through 0, but has no Hessian there. `get_line(s)` is the
    line in the direction u + s·v.
    """
    fits = [differentiate(get_line(s)) for s in np.linspace(-1, 1, 9)]
    derivatives, exist, accuracy = (np.array(part)[:, order] for part in zip(*fits, strict=True))
    excess = np.diff(derivatives, order + 1, axis=0)
    return exist.all(0) & (abs(excess) <= 2 ** (order + 1) * accuracy.max(0)).all(0)
