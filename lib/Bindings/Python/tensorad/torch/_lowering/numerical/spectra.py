"""Eigenvalues, singular values, and the functions of matrices that come from them."""

from functools import reduce
from typing import Any

import torch

from tensorad import _ir as ir

from ..graph import Call
from ..own_ops import overwrite
from ..registry import lowers
from .factorizations import Results
from .matrices import (
    adjoint,
    as_column,
    as_row,
    factorize,
    format_flags,
    get_shorter_side,
    identity,
    map_positions,
    map_square,
    read_hermitian,
    scale_columns,
)

aten = torch.ops.aten


def multiply(*matrices: ir.Value) -> ir.Value:
    return reduce(ir.matmul, matrices)


def compute_eigh(a: ir.Value) -> list[ir.Value]:
    return factorize("eigh", a, ir.Type(a.element.real, a.shape[:-1]), a.type)


def compute_svd(a: ir.Value, full: bool = False) -> list[ir.Value]:
    *batch, rows, columns = a.shape
    side = get_shorter_side(a)
    types = (
        ir.Type(a.element, (*batch, rows, rows if full else side)),
        ir.Type(a.element.real, (*batch, side)),
        ir.Type(a.element, (*batch, columns if full else side, columns)),
    )
    text = f"tad.svd {a}{format_flags(full=full)} : ({a.type}) -> ({ir.join(types)})"
    return ir.emit(text, *types)


# The compiler drops the vectors of these ops where nothing uses them.
@lowers(aten._linalg_eigh)
def eigh(call: Call, a: ir.Value, triangle: str, compute_v: bool) -> Results:
    values, vectors = compute_eigh(read_hermitian(a, upper=triangle.upper() == "U"))
    return [values, vectors if compute_v else ir.empty([0], a.element)]


@lowers(aten.linalg_eig)
def eig(call: Call, a: ir.Value) -> list[ir.Value]:
    element = a.element.complex
    results = factorize("eig", a, ir.Type(element, a.shape[:-1]), ir.Type(element, a.shape))
    # Of a pair of conjugates, LAPACK has the positive imaginary part first.
    return results if a.element.is_complex else list(map(ir.conj, results))


@lowers(aten._linalg_eigvals)
def eigvals(call: Call, a: ir.Value) -> ir.Value:
    return eig(call, a)[0]


@lowers(aten._linalg_svd)
def svd(call: Call, a: ir.Value, full: bool, compute_uv: bool, **_: Any) -> Results:
    u, s, vh = compute_svd(a, full and (call.is_used(0) or call.is_used(2)))
    if not compute_uv:
        return [ir.empty([0], a.element), s, ir.empty([0], a.element)]
    return [u if call.is_used(0) else None, s, vh if call.is_used(2) else None]


def get_known_number(node: Any) -> float | None:
    """PyTorch has made a tensor of a tolerance that the user gave as a number."""
    if node.target is aten.full.default and isinstance(node.args[1], int | float):
        return float(node.args[1])
    return 0.0 if node.target is aten.zeros.default else None


def pinv_with_cutoff(a: ir.Value, atol: ir.Value, rtol: ir.Value) -> ir.Value:
    """For tolerances that `tad.pinv` does not take. No derivative passes through the SVD.

    Let U, S and V be constants, and hold the values that are kept. A matrix of that rank near A
    has its columns in the span of C = A V S⁻¹, and its rows in that of R = S⁻¹ Uᴴ A. Its
    pseudoinverse is then R⁺ (S⁻¹ Uᴴ C) C⁺, where C and R are all but orthonormal.
    """
    u, s, vh = compute_svd(ir.detach(a))
    largest = ir.reduce_max(s, [s.rank - 1], keep_dims=True)
    is_kept = s > ir.maximum(as_column(atol), as_column(rtol) * largest)
    inverses = ir.where(is_kept, 1 / s, 0)
    left = adjoint(scale_columns(u, inverses))
    c, r = ir.matmul(a, scale_columns(adjoint(vh), inverses)), ir.matmul(left, a)

    def invert_gram(gram: ir.Value) -> ir.Value:
        ones = scale_columns(identity(gram.shape, a.element), ~is_kept)
        return map_square("inv", gram + ones)

    rh, ch = adjoint(r), adjoint(c)
    core = multiply(invert_gram(multiply(r, rh)), multiply(left, c), invert_gram(multiply(ch, c)))
    return multiply(rh, core, ch)


@lowers(aten.linalg_pinv.atol_rtol_tensor)
def pinv(
    call: Call, a: ir.Value, *, atol: ir.Value | None, rtol: ir.Value | None, hermitian: bool
) -> ir.Value:
    if hermitian:
        # Only the lower triangle is read, but the gradient is that of a general matrix.
        mirror = map_positions(lambda i, j, x, y: ir.where(i >= j, x, y), a, adjoint(a))
        a = overwrite(a, mirror)
    nodes = call.node.kwargs
    if atol is None or get_known_number(nodes["atol"]) == 0:
        known = None if rtol is None else get_known_number(nodes["rtol"])
        if rtol is None or known is not None:
            flags = "" if known is None else f" {{rtol = {max(known, 0):.17e}}}"
            return factorize("pinv", a, ir.Type(a.element, call.shape), flags=flags)[0]
    real = a.element.real
    atol = ir.full([], 0, real) if atol is None else ir.cast(atol, real)
    if rtol is None:
        epsilon = torch.finfo(call.fake.dtype).eps
        rtol = ir.where(atol > 0, 0, ir.cast(ir.maximum(*a.shape[-2:]), real) * epsilon)
    return pinv_with_cutoff(a, atol, ir.cast(rtol, real))


def take_root(square: ir.Value, vectors: ir.Value, roots: ir.Value) -> ir.Value:
    """The Hermitian X with X X = `square`, from its constant eigenvectors and eigenvalues.

    It is differentiated by that equation, which holds also where eigenvalues repeat.
    """

    def get_residual(
        square: ir.Value, _vectors: ir.Value, _roots: ir.Value, x: ir.Value
    ) -> list[ir.Value]:
        return [ir.matmul(x, x) - square]

    def solve(
        _square: ir.Value, v: ir.Value, roots: ir.Value, _x: ir.Value, b: ir.Value
    ) -> list[ir.Value]:
        """X D + D X = B is diagonal in the basis of the eigenvectors."""
        vh, sums = adjoint(v), ir.cast(as_row(roots) + as_column(roots), v.element)
        return [multiply(v, multiply(vh, b, v) / sums, vh)]

    x = ir.matmul(scale_columns(vectors, roots), adjoint(vectors))
    parameters = square, vectors, roots
    types = [value.type for value in (*parameters, x)]
    residual = ir.function("square_residual", types, get_residual)
    solver = ir.function("solve_sylvester", [*types, x.type], solve)
    text = f"tad.root {residual}({ir.join(parameters)}) at({x}) solver {solver} symmetric"
    return ir.op(f"{text} : ({ir.join_types(parameters)}) -> {x.type}", x.type)


def matrix_sqrth(call: Call, a: ir.Value) -> ir.Value:
    a = read_hermitian(a)
    values, vectors = compute_eigh(ir.detach(a))
    return take_root(a, vectors, ir.math("sqrt", ir.maximum(values, 0)))


def polar(call: Call, a: ir.Value) -> Results:
    u, s, vh = compute_svd(ir.detach(a))
    h = take_root(ir.matmul(adjoint(a), a), adjoint(vh), s)
    # A H⁻¹ is less accurate than U Vᴴ, and needs full rank.
    return [overwrite(ir.matmul(a, map_square("inv", h)), ir.matmul(u, vh)), h]


# Older releases of PyTorch lack these.
for name, lowering in {"linalg_matrix_sqrth": matrix_sqrth, "linalg_polar": polar}.items():
    if hasattr(aten, name):
        lowers(getattr(aten, name))(lowering)
