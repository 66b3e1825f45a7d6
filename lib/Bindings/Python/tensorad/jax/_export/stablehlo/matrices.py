"""Factorizations, triangular solves and FFTs: StableHLO's own, and JAX's calls of LAPACK.

The ops of `tad` give NaN where LAPACK would fail, so the status that a call returns is always 0.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from ..operations import create, create_like, describe
from . import householder
from .expansion import Expansion, lowers
from .matching import get_case


def lapack(*routines: str) -> list[str]:
    return [f"@lapack_{kind}{routine}_ffi" for routine in routines for kind in "sdcz"]


def get_option(op: Any, name: str) -> Any:
    config = "mhlo.backend_config" if "mhlo.backend_config" in op.attributes else "backend_config"
    return op.attributes[config][name].value


def get_letter(op: Any, name: str) -> str:
    return chr(get_option(op, name))


def get_status(a: Any) -> Any:
    return jnp.zeros(a.shape[:-2], jnp.int32)


def adjoint(a: Any) -> Any:
    return a.mT.conj()


def cholesky(a: Any, *, lower: bool) -> Any:
    factor = create_like("tad.cholesky", a if lower else adjoint(a))
    return factor if lower else adjoint(factor)


@lowers("stablehlo.cholesky")
def lower_cholesky(op: Any) -> Expansion:
    return Expansion(cholesky, lower="lower" in op.attributes and op.attributes["lower"].value)


def potrf(a: Any, *, lower: bool) -> list[Any]:
    return [cholesky(a, lower=lower), get_status(a)]


@lowers(*lapack("potrf"))
def lower_potrf(op: Any) -> Expansion:
    return Expansion(potrf, lower=get_letter(op, "uplo") == "L")


def solve_triangular(a: Any, b: Any, *scale: Any, left: bool, transpose: bool, **flags: Any) -> Any:
    """X A = B is Aᵀ Xᵀ = Bᵀ."""
    b = b * scale[0] if scale else b
    b = b if left else b.mT
    [x] = create("tad.solve_triangular", [a, b], [b], transpose=transpose == left, **flags)
    return x if left else x.mT


@lowers("stablehlo.triangular_solve")
def lower_triangular_solve(op: Any) -> Expansion:
    form = get_case(op, "transpose_a")
    return Expansion(
        solve_triangular,
        left=op.opview.left_side.value,
        lower=op.opview.lower.value,
        unit_diagonal=op.opview.unit_diagonal.value,
        transpose=form != "NO_TRANSPOSE",
        conjugate=form == "ADJOINT",
    )


@lowers(*lapack("trsm"))
def lower_trsm(op: Any) -> Expansion:
    return Expansion(
        solve_triangular,
        left=get_letter(op, "side") == "L",
        lower=get_letter(op, "uplo") == "L",
        unit_diagonal=get_letter(op, "diag") == "U",
        transpose=get_letter(op, "trans_x") != "N",
        conjugate=get_letter(op, "trans_x") == "C",
    )


def find_swaps(permutation: Any, count: int) -> Any:
    """For each of the first rows in turn, the row to swap it with."""
    if permutation.ndim > 1:
        return jax.vmap(lambda x: find_swaps(x, count))(permutation)

    def swap(state: tuple[Any, Any], i: Any) -> tuple[Any, Any]:
        rows, places = state
        pivot, moved = places[permutation[i]], rows[i]
        return (rows.at[pivot].set(moved), places.at[moved].set(pivot)), pivot

    start = jnp.arange(len(permutation), dtype=jnp.int32)
    return lax.scan(swap, (start, start), start[:count])[1] if count else start[:0]


def lu(a: Any) -> list[Any]:
    """The factors, the swaps and their permutation."""
    rows, sign = describe(a.shape[:-1], int), describe(a.shape[:-2], jnp.finfo(a.dtype).dtype)
    factors, permutation, _ = create("tad.lu", [a], [a, rows, sign])
    permutation = permutation.astype(jnp.int32)
    return [factors, find_swaps(permutation, min(a.shape[-2:])), permutation]


def getrf(a: Any) -> list[Any]:
    factors, swaps, _ = lu(a)
    return [factors, swaps + 1, get_status(a)]


@lowers(*lapack("getrf"))
def lower_getrf(_: Any) -> Expansion:
    return Expansion(getrf)


def qr(a: Any, columns: int) -> list[Any]:
    *batch, m, n = a.shape
    results = [describe((*batch, *shape), a.dtype) for shape in ((m, columns), (columns, n))]
    return create("tad.qr", [a], results, complete=columns > min(m, n))


def geqrf_for_r(a: Any) -> list[Any]:
    """Below the diagonal it has no reflections, but NaN."""
    *batch, m, n = a.shape
    r = qr(a, min(m, n))[1]
    r = jnp.pad(r, [*[(0, 0)] * len(batch), (0, m - min(m, n)), (0, 0)])
    return [jnp.where(jnp.tri(m, n, -1, bool), jnp.nan, r), a[..., 0, : min(m, n)] * jnp.nan]


def geqrf(a: Any) -> list[Any]:
    reflections, _, taus = householder.factor(a, pivoting=False)
    return [reflections, taus]


def get_users(value: Any) -> list[Any]:
    return [use.owner.operation for use in value.uses]


def is_orgqr(op: Any) -> bool:
    return op.name == "stablehlo.custom_call" and "gqr_ffi" in op.opview.call_target_name.value


def is_only_for_q_and_r(reflections: Any) -> bool:
    """JAX takes R out of them with a select."""
    return all(
        is_only_for_q_and_r(op.result)
        if op.name in ("stablehlo.slice", "stablehlo.pad")
        else op.name == "stablehlo.select" or is_orgqr(op)
        for op in get_users(reflections)
    )


@lowers(*lapack("geqrf"))
def lower_geqrf(op: Any) -> Expansion:
    """The pair of calls for `qr` becomes `tad.qr`: the second is given the matrix itself."""
    reflections, taus = op.results
    products = get_users(taus)
    if not (products and all(map(is_orgqr, products)) and is_only_for_q_and_r(reflections)):
        return Expansion(geqrf)
    for product in products:
        product.operands[0] = product.operands[1] = op.operands[0]
    return Expansion(geqrf_for_r)


def orgqr_of_matrix(a: Any, _: Any, *, columns: int) -> Any:
    return qr(a, columns)[0]


def orgqr(a: Any, taus: Any) -> Any:
    identity = jnp.broadcast_to(jnp.eye(*a.shape[-2:], dtype=a.dtype), a.shape)
    return householder.multiply(a, taus, identity, left=True, transpose=False)


@lowers(*lapack("orgqr", "ungqr"))
def lower_orgqr(op: Any) -> Expansion:
    if op.operands[0] == op.operands[1]:
        return Expansion(orgqr_of_matrix, columns=op.result.type.shape[-1])
    return Expansion(orgqr)


@lowers(*lapack("ormqr", "unmqr"))
def lower_ormqr(op: Any) -> Expansion:
    left, transpose = (get_option(op, name) for name in ("left", "transpose"))
    return Expansion(householder.multiply, left=left, transpose=transpose)


def geqp3(a: Any, _: Any) -> list[Any]:
    reflections, order, taus = householder.factor(a, pivoting=True)
    return [reflections, order.astype(jnp.int32) + 1, taus]


@lowers(*lapack("geqp3"))
def lower_geqp3(_: Any) -> Expansion:
    return Expansion(geqp3)


def syevd(a: Any, *, lower: bool) -> list[Any]:
    results = [describe(a.shape[:-1], jnp.finfo(a.dtype).dtype), a]
    values, vectors = create("tad.eigh", [a if lower else adjoint(a)], results)
    return [vectors, values, get_status(a)]


@lowers(*lapack("syevd", "heevd"))
def lower_syevd(op: Any) -> Expansion:
    return Expansion(syevd, lower=get_letter(op, "uplo") == "L")


def geev(a: Any, *, has_left: bool, has_right: bool) -> list[Any]:
    dtype = jnp.promote_types(a.dtype, jnp.complex64)
    left = right = jnp.zeros(a.shape, dtype)
    results = [describe(a.shape[:-1], dtype), *[right] * (has_left or has_right)]
    values, *vectors = create("tad.eig", [a], results)
    if vectors:
        [right] = vectors
    if has_left:
        left = adjoint(create_like("tad.inv", right))
        largest = jnp.take_along_axis(left, abs(left).argmax(-2, keepdims=True), -2)
        left *= abs(largest) / largest / jnp.sqrt(householder.square(left).sum(-2, keepdims=True))
    parts = [values] if jnp.iscomplexobj(a) else [values.real, values.imag]
    return [*parts, left, right, get_status(a)]


@lowers(*lapack("geev"))
def lower_geev(op: Any) -> Expansion:
    has_left, has_right = (get_letter(op, f"compute_{x}") == "V" for x in ("left", "right"))
    return Expansion(geev, has_left=has_left, has_right=has_right)


def gesdd(a: Any, *, has_vectors: bool, u_shape: Any, vh_shape: Any) -> list[Any]:
    s = describe((*a.shape[:-2], min(a.shape[-2:])), jnp.finfo(a.dtype).dtype)
    u, vh = jnp.zeros(u_shape, a.dtype), jnp.zeros(vh_shape, a.dtype)
    if has_vectors:
        u, s, vh = create("tad.svd", [a], [u, s, vh], full=u_shape[-1] != vh_shape[-2])
    else:
        [s] = create("tad.svd", [a], [s])
    return [a, s, u, vh, get_status(a)]


@lowers(*lapack("gesdd", "gesvd"))
def lower_gesdd(op: Any) -> Expansion:
    u, vh = (tuple(op.results[i].type.shape) for i in (2, 3))
    return Expansion(gesdd, has_vectors=get_letter(op, "mode") != "N", u_shape=u, vh_shape=vh)


def gtsv(below: Any, diagonal: Any, above: Any, b: Any) -> list[Any]:
    """Elimination with partial pivoting. A row is its next three coefficients, and then `b`."""

    def eliminate(row: Any, following: Any) -> tuple[Any, Any]:
        swaps = abs(following[..., :1]) > abs(row[..., :1])
        pivot, other = jnp.where(swaps, following, row), jnp.where(swaps, row, following)
        return shift(other - other[..., :1] / pivot[..., :1] * pivot), pivot

    def shift(row: Any) -> Any:
        return jnp.concatenate([row[..., 1:3], jnp.zeros_like(row[..., :1]), row[..., 3:]], -1)

    def substitute(after: tuple[Any, Any], row: Any) -> tuple[Any, Any]:
        x = (row[..., 3:] - row[..., 1:2] * after[0] - row[..., 2:3] * after[1]) / row[..., :1]
        return (x, after[0]), x

    inside = jnp.where(jnp.arange(above.shape[-1]) + 1 < above.shape[-1], above, 0)
    rows = jnp.moveaxis(jnp.concatenate([jnp.stack([below, diagonal, inside], -1), b], -1), -2, 0)
    last, rows = lax.scan(eliminate, shift(rows[0]), rows[1:])
    zeros = jnp.zeros_like(last[..., 3:])
    _, x = lax.scan(substitute, (zeros, zeros), jnp.concatenate([rows, last[None]]), reverse=True)
    return [below, diagonal, above, jnp.moveaxis(x, 0, -2), get_status(b)]


@lowers(*lapack("gtsv"))
def lower_gtsv(_: Any) -> Expansion:
    return Expansion(gtsv)


def fft(x: Any, *, kind: str, shape: Any, rank: int) -> Any:
    real = jnp.finfo(x.dtype).dtype
    result = describe(shape, real if kind == "irfft" else jnp.promote_types(real, jnp.complex64))
    return create(f"tad.{kind}", [x], [result], axes=tuple(range(x.ndim - rank, x.ndim)))[0]


@lowers("stablehlo.fft")
def lower_fft(op: Any) -> Expansion:
    kind, rank = get_case(op, "fft_type").lower(), len(op.attributes["fft_length"])
    return Expansion(fft, kind=kind, shape=tuple(op.result.type.shape), rank=rank)
