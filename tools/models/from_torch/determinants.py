"""Determinants by Gaussian elimination. torch-mlir's has no pivoting, and divides by 0."""

from typing import Any

import torch

from .own_ops import detach, overwrite

# The last rows of `det` are expanded, so that a singular matrix has derivatives to this order.
EXPANDED_SIZE = 3


def swap_with_first(place: Any, size: int) -> Any:
    places = torch.arange(size)
    return torch.where(places == 0, place, torch.where(places == place, 0, places))


def eliminate(a: Any, size: int) -> tuple[list[Any], Any]:
    """Signed pivots and a matrix of at most `size` rows, whose determinant times them is `a`'s."""
    pivots = []
    while (n := a.size(-1)) > size:
        largest = detach(a).abs().flatten(-2).argmax(-1, keepdim=True)
        row, column = largest // n, largest % n
        a = a.gather(-2, swap_with_first(row, n).unsqueeze(-1).expand(a.shape))
        a = a.gather(-1, swap_with_first(column, n).unsqueeze(-2).expand(a.shape))
        pivot = a[..., :1, :1]
        is_even = ((row == 0) == (column == 0)).unsqueeze(-1)
        pivots.append(torch.where(is_even, pivot, -pivot)[..., 0, 0])
        multipliers = a[..., 1:, :1] / torch.where(pivot == 0, 1, pivot)
        a = a[..., 1:, 1:] - multipliers * a[..., :1, 1:]
    return pivots, a


def get_pivots(a: Any) -> Any:
    if a.size(-1) == 0:
        return a.new_ones(*a.shape[:-2], 1)
    pivots, last = eliminate(a, 1)
    return torch.stack([*pivots, last[..., 0, 0]], -1)


def expand(rows: list[list[Any]]) -> Any:
    """Laplace's expansion, which divides by nothing."""
    minors = ([row[:j] + row[j + 1 :] for row in rows[1:]] for j in range(len(rows)))
    terms = ((-1) ** j * rows[0][j] * expand(minor) for j, minor in enumerate(minors))
    return sum(terms) if rows else 1


def det(a: Any) -> tuple[Any, Any, Any]:
    pivots, rest = eliminate(a, EXPANDED_SIZE)
    result = get_pivots(rest).prod(-1)
    if rest.size(-1) > 1:
        # The expansion cancels too much to give the value.
        result = overwrite(expand([list(row.unbind(-1)) for row in rest.unbind(-2)]), result)
    for pivot in pivots:
        result = result * pivot
    return result, *get_unused_factors(a)


def slogdet(a: Any) -> tuple[Any, Any, Any, Any]:
    pivots = get_pivots(a)
    return pivots.sign().prod(-1), pivots.abs().log().sum(-1), *get_unused_factors(a)


def get_unused_factors(a: Any) -> tuple[Any, Any]:
    """Both ops also give an LU factorization, which only PyTorch's own backward pass reads."""
    return torch.zeros_like(a), a.new_zeros(a.shape[:-1], dtype=torch.int32)
