"""Determinants by Gaussian elimination. torch-mlir's has no pivoting, and divides by 0."""

from typing import Any

import torch

from .own_ops import overwrite

# The last rows of `det` are expanded, so that no derivative up to this order divides by a
# pivot that is all but 0.
EXPANDED_SIZE = 3


def eliminate(a: Any, steps: int) -> Any:
    """It has that many pivots on its diagonal, then a block. Their product is `a`'s determinant."""
    if steps <= 0:
        return a
    batch = a.reshape(-1, *a.shape[-2:])
    return torch.ops.tensorad.eliminate(batch, torch.full((), steps)).reshape(a.shape)


def get_pivots(a: Any) -> Any:
    if a.size(-1) == 0:
        return a.new_ones(*a.shape[:-2], 1)
    return eliminate(a, a.size(-1) - 1).diagonal(0, -2, -1)


def expand(rows: list[list[Any]]) -> Any:
    """Laplace's expansion, which divides by nothing."""
    minors = ([row[:j] + row[j + 1 :] for row in rows[1:]] for j in range(len(rows)))
    terms = ((-1) ** j * rows[0][j] * expand(minor) for j, minor in enumerate(minors))
    return sum(terms) if rows else 1


def small_det(a: Any) -> Any:
    result = get_pivots(a).prod(-1)
    if a.size(-1) <= 1:
        return result
    # The expansion cancels too much to give the value.
    return overwrite(expand([list(row.unbind(-1)) for row in a.unbind(-2)]), result)


def zero_block_det(a: Any, sizes: Any) -> Any:
    """The determinant of the last `sizes` rows and columns, which are 0, for its derivatives."""
    n = a.size(-1)
    is_inside = torch.arange(n) >= n - sizes.unsqueeze(-1)
    blocks = torch.where(is_inside.unsqueeze(-1) & is_inside.unsqueeze(-2), a, 0).reshape(-1, n, n)
    orders = sizes.reshape(-1)
    minors = torch.ops.tensorad.sum_minors(blocks, orders.amax(0), orders.to(a.dtype))
    return minors.reshape(sizes.shape)


def det(a: Any) -> tuple[Any, Any, Any]:
    if (steps := a.size(-1) - EXPANDED_SIZE) <= 0:
        return small_det(a), *get_unused_factors(a)
    a = eliminate(a, steps)
    pivots = a.diagonal(0, -2, -1)[..., :steps]
    # From the first pivot of 0 on, all that remains is 0.
    zeros = (pivots == 0).sum(-1)
    block = zero_block_det(a, torch.where(zeros > 0, zeros + EXPANDED_SIZE, 0))
    rest = torch.where(zeros > 0, block, small_det(a[..., steps:, steps:]))
    return torch.where(pivots == 0, 1, pivots).prod(-1) * rest, *get_unused_factors(a)


def slogdet(a: Any) -> tuple[Any, Any, Any, Any]:
    pivots = get_pivots(a)
    return pivots.sign().prod(-1), pivots.abs().log().sum(-1), *get_unused_factors(a)


def get_unused_factors(a: Any) -> tuple[Any, Any]:
    """Both ops also give an LU factorization, which only PyTorch's own backward pass reads."""
    return torch.zeros_like(a), a.new_zeros(a.shape[:-1], dtype=torch.int32)
