"""Solves, inverses and the matrix exponential."""

import torch

from tensorad import _ir as ir

from ..graph import Call
from ..own_ops import overwrite
from ..registry import lowers
from .factorizations import Results, check_info, get_lu
from .matrices import (
    adjoint,
    as_column,
    format_flags,
    get_triangle,
    map_square,
    solve_batches,
    solve_triangular,
    take_rows,
)
from .order import argsort
from .pivots import factorize_lu, get_info, to_permutation

aten = torch.ops.aten


@lowers(aten._linalg_solve_ex)
def solve(call: Call, a: ir.Value, b: ir.Value, *, left: bool, check_errors: bool) -> Results:
    def solve_columns(b: ir.Value) -> ir.Value:
        flags = format_flags(transpose=not left)
        return ir.op(f"tad.solve {a}, {b}{flags} : {a.type}, {b.type}", b.type)

    is_vector = len(call.shape) < a.rank
    x = solve_batches(solve_columns, a, as_column(b) if is_vector else b, left)
    # The compiler merges this factorization with that of the solve.
    return [ir.reshape(x, call.shape), *get_lu(call, a, 1, check_errors)]


@lowers(aten.linalg_inv_ex)
def inv(call: Call, a: ir.Value, *, check_errors: bool) -> Results:
    info = get_info(factorize_lu(a)[0])
    if check_errors:
        check_info(call, info, str(call.target))
    return [map_square("inv", a), info]


@lowers(aten.linalg_solve_triangular)
def linalg_solve_triangular(
    call: Call, a: ir.Value, b: ir.Value, *, upper: bool, left: bool, unitriangular: bool
) -> ir.Value:
    flags = {"lower": not upper, "transpose": not left, "unit_diagonal": unitriangular}
    return solve_batches(lambda b: solve_triangular(a, b, **flags), a, b, left)


@lowers(aten.triangular_solve)
def triangular_solve(
    call: Call, b: ir.Value, a: ir.Value, upper: bool, transpose: bool, unitriangular: bool
) -> Results:
    flags = {"lower": not upper, "transpose": transpose, "unit_diagonal": unitriangular}
    x = solve_batches(lambda b: solve_triangular(a, b, **flags), a, b)
    return [x, ir.broadcast(a, call.get_shape(1))]


@lowers(aten.cholesky_solve)
def cholesky_solve(call: Call, b: ir.Value, factor: ir.Value, upper: bool) -> ir.Value:
    def solve_columns(b: ir.Value) -> ir.Value:
        for is_adjoint in (upper, not upper):
            conjugate = is_adjoint and b.element.is_complex
            flags = {"lower": not upper, "transpose": is_adjoint, "conjugate": conjugate}
            b = solve_triangular(factor, b, **flags)
        return b

    return solve_batches(solve_columns, factor, b)


@lowers(aten.cholesky_inverse)
def cholesky_inverse(call: Call, factor: ir.Value, upper: bool) -> ir.Value:
    """PyTorch reads one triangle, but gives the gradient that a full matrix would have."""
    factor = factor if upper else adjoint(factor)
    inverse = map_square("inv", overwrite(factor, get_triangle(factor, upper=True)))
    return ir.matmul(inverse, adjoint(inverse))


@lowers(aten.linalg_lu_solve)
def lu_solve(
    call: Call, factors: ir.Value, pivots: ir.Value, b: ir.Value, *, left: bool, adjoint: bool
) -> ir.Value:
    permutation = to_permutation(pivots, factors.shape[-1])
    flags = {"transpose": adjoint == left, "conjugate": adjoint and b.element.is_complex}

    def solve_with(lower: bool, b: ir.Value) -> ir.Value:
        return solve_triangular(factors, b, lower=lower, unit_diagonal=lower, **flags)

    def solve_columns(b: ir.Value) -> ir.Value:
        if not flags["transpose"]:
            return solve_with(False, solve_with(True, take_rows(b, permutation)))
        inverse = argsort(permutation, permutation.rank - 1)
        return take_rows(solve_with(True, solve_with(False, b)), inverse)

    return solve_batches(solve_columns, factors, b, left)


@lowers(aten.linalg_matrix_exp)
def matrix_exp(call: Call, a: ir.Value) -> ir.Value:
    return map_square("expm", a)
