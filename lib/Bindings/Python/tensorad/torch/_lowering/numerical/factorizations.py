"""Cholesky, LU and QR factorizations, determinants, and PyTorch's reports of their failure."""

from typing import Any

import torch

from tensorad import _ir as ir

from ..graph import Call
from ..registry import lowers
from .matrices import (
    adjoint,
    as_column,
    as_matrix,
    as_row,
    factorize,
    format_flags,
    get_diagonal,
    get_shorter_side,
    get_triangle,
    get_unit_lower_triangle,
    identity,
    map_positions,
    map_square,
    read_hermitian,
    solve_triangular,
    transpose,
)
from .pivots import factorize_lu, get_info, to_permutation, to_pivots

aten = torch.ops.aten
Results = list[ir.Value | None]
# In the message of each check that PyTorch would fail with a `LinAlgError`.
BAD_MATRIX = "the input matrix is"


@lowers(aten._linalg_check_errors)
def check_info(call: Call, info: ir.Value, name: str, **_: Any) -> None:
    problem = "not positive-definite" if "cholesky" in name else "singular"
    ir.check(ir.equal(info, 0), f"{name}: {BAD_MATRIX} {problem}")


def has_failed(factor: ir.Value) -> ir.Value:
    is_nan = ir.is_nan(get_diagonal(factor))
    return ir.reduce_max(is_nan, [is_nan.rank - 1])


def find_indefinite_minor(a: ir.Value, failed: ir.Value) -> ir.Value:
    """The order of the first leading minor that is not positive, or 0 where nothing has `failed`.

    `tad.cholesky` does not tell, so this bisects, with no trip unless a matrix has failed.
    """

    def bisect(good: ir.Value, bad: ir.Value) -> list[ir.Value]:
        def keep_block(i: ir.Value, j: ir.Value, x: ir.Value, order: ir.Value) -> ir.Value:
            return ir.where(i < order, x, ir.cast(ir.equal(i, j), x.element))

        middle = (good + bad) // 2
        fails = has_failed(map_square("cholesky", map_positions(keep_block, a, as_matrix(middle))))
        return [ir.where(fails, good, middle), ir.where(fails, middle, bad)]

    return ir.while_loop(
        [ir.full(failed.shape, 0, ir.index), ir.where(failed, a.shape[-1], 0)],
        lambda good, bad: ir.extract(ir.reduce_max(good + 1 < bad, range(bad.rank))),
        bisect,
    )[1]


def is_info_read(call: Call) -> bool:
    """Whether more is asked of the second result than that it is 0."""
    readers = (user for item in call.node.users if item.args[1] == 1 for user in item.users)
    return any(user.target is not aten._linalg_check_errors.default for user in readers)


@lowers(aten.linalg_cholesky_ex)
def cholesky(call: Call, a: ir.Value, *, upper: bool, check_errors: bool) -> Results:
    a = read_hermitian(a, upper)
    factor = map_square("cholesky", a)
    info = has_failed(factor)
    if check_errors:
        check_info(call, info, str(call.target))
    if is_info_read(call):
        info = find_indefinite_minor(ir.detach(a), info)
    return [adjoint(factor) if upper else factor, info]


def require_pivoting(pivot: bool) -> None:
    if not pivot:
        raise NotImplementedError("like PyTorch on a CPU, it always pivots")


def get_lu(call: Call, a: ir.Value, position: int, check_errors: bool = False) -> Results:
    """The factors, the pivots and the info, which are the op's results from `position` on."""
    factors, permutation = factorize_lu(a)
    pivots = to_pivots(permutation, factors) if call.is_used(position + 1) else None
    info = get_info(factors)
    if check_errors:
        check_info(call, info, str(call.target))
    return [factors, pivots, info]


@lowers(aten.linalg_lu_factor_ex)
def lu_factor(call: Call, a: ir.Value, *, pivot: bool, check_errors: bool) -> Results:
    require_pivoting(pivot)
    return get_lu(call, a, 0, check_errors)


def split_factors(factors: ir.Value) -> list[ir.Value]:
    side = get_shorter_side(factors)
    lower = get_unit_lower_triangle(ir.narrow(factors, -1, 0, side))
    return [lower, get_triangle(ir.narrow(factors, -2, 0, side), upper=True)]


def to_matrix(permutation: ir.Value) -> ir.Value:
    return ir.equal(as_row(permutation), as_column(ir.iota(permutation.shape[-1:])))


@lowers(aten.linalg_lu)
def lu(call: Call, a: ir.Value, *, pivot: bool) -> Results:
    require_pivoting(pivot)
    factors, permutation = factorize_lu(a)
    return [to_matrix(permutation), *split_factors(factors)]


@lowers(aten.lu_unpack)
def lu_unpack(
    call: Call, factors: ir.Value, pivots: ir.Value, unpack_data: bool, unpack_pivots: bool
) -> Results:
    nothing = ir.empty([0], factors.element)
    p = to_matrix(to_permutation(pivots, factors.shape[-2])) if unpack_pivots else nothing
    return [p, *(split_factors(factors) if unpack_data else [nothing, nothing])]


def get_saved_lu(call: Call, a: ir.Value, position: int) -> Results:
    """What PyTorch's own derivatives of a determinant read, if the graph holds those."""
    if not call.is_used(position):
        return [None, None]
    is_transposed = call.get_fake_argument(0).is_contiguous() and not a.element.is_complex
    return get_lu(call, transpose(a) if is_transposed else a, position)[:2]


@lowers(aten._linalg_det)
def det(call: Call, a: ir.Value) -> Results:
    return [*factorize("det", a, ir.Type(a.element, a.shape[:-2])), *get_saved_lu(call, a, 1)]


@lowers(aten._linalg_slogdet)
def slogdet(call: Call, a: ir.Value) -> Results:
    types = (ir.Type(element, a.shape[:-2]) for element in (a.element, a.element.real))
    return [*factorize("slogdet", a, *types), *get_saved_lu(call, a, 2)]


@lowers(aten.linalg_qr)
def qr(call: Call, a: ir.Value, mode: str) -> Results:
    *batch, rows, columns = a.shape
    side = rows if mode == "complete" else get_shorter_side(a)
    types = ir.Type(a.element, (*batch, rows, side)), ir.Type(a.element, (*batch, side, columns))
    q, r = factorize("qr", a, *types, flags=format_flags(complete=mode == "complete"))
    return [ir.empty([0], a.element) if mode == "r" else q, r]


def reflect(reflectors: ir.Value, tau: ir.Value, c: ir.Value, is_adjoint: bool) -> ir.Value:
    """Q C or Qᴴ C, where Q is the product of the reflections I − τᵢ vᵢ vᵢᴴ.

    Q is I − V T Vᴴ with T = (I + diag(τ) S)⁻¹ diag(τ), where S is Vᴴ V above its diagonal. So no
    loop is needed, and nothing divides by τ.
    """
    v = get_unit_lower_triangle(ir.narrow(reflectors, -1, 0, tau.shape[-1]))
    vh, tau = adjoint(v), as_column(ir.conj(tau) if is_adjoint else tau)
    # For Qᴴ the reflections come in the opposite order, which swaps the triangles.
    weights = solve_triangular(
        tau * ir.matmul(vh, v), tau * ir.matmul(vh, c), lower=is_adjoint, unit_diagonal=True
    )
    return c - ir.matmul(v, weights)


@lowers(aten.linalg_householder_product)
def householder_product(call: Call, reflectors: ir.Value, tau: ir.Value) -> ir.Value:
    return reflect(reflectors, tau, identity(reflectors.shape, reflectors.element), False)


@lowers(aten.ormqr)
def ormqr(
    call: Call, reflectors: ir.Value, tau: ir.Value, c: ir.Value, left: bool, is_adjoint: bool
) -> ir.Value:
    if left:
        return reflect(reflectors, tau, c, is_adjoint)
    return adjoint(reflect(reflectors, tau, adjoint(c), not is_adjoint))
