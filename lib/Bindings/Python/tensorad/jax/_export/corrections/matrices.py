"""Functions of matrices, which have rules of their own in TensorAD.

JAX's divide by pivots that are 0 at a singular matrix, or by gaps between tied singular values.
What the ops do not take goes to JAX's own function, which also reports any mistake.
"""

from functools import cache, partial
from numbers import Real
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax._src.numpy.linalg import SlogdetResult
from jax.scipy import linalg

from ..hooks import Function, get_original
from ..native import Native
from ..operations import create, describe
from .replacing import replaces


def is_matrix(a: Any, *, square: bool = True) -> bool:
    if not isinstance(a, jax.Array | np.ndarray) or a.ndim < 2 or not a.size:
        return False
    return a.dtype.char in "fdFD" and (not square or a.shape[-1] == a.shape[-2])


def like_last(name: str, *operands: Any) -> list[Any]:
    return create(name, operands, operands[-1:])


def batched(function: Function, signature: str) -> Function:
    """JAX's function without its replacement, which takes a batch whether or not that does."""
    vectorized: Function = jnp.vectorize(function, signature=signature)
    return vectorized


own_solve, own_pinv, own_lstsq = map(
    get_original, (jnp.linalg.solve, jnp.linalg.pinv, jnp.linalg.lstsq)
)
SOLVE = Native(partial(like_last, "tad.solve"), own_solve)
INV = Native(
    partial(like_last, "tad.inv"),
    lambda a: own_solve(a, jnp.broadcast_to(jnp.eye(a.shape[-1], dtype=a.dtype), a.shape)),
)
EXPM = Native(partial(like_last, "tad.expm"), batched(get_original(linalg.expm), "(n,n)->(n,n)"))
SLOGDET = Native(
    lambda a: create(
        "tad.slogdet", [a], [describe(a.shape[:-2], x) for x in (a.dtype, jnp.finfo(a.dtype).dtype)]
    ),
    get_original(jnp.linalg.slogdet),
)


@cache
def make_pinv(rtol: float) -> Native:
    return Native(
        lambda a: create("tad.pinv", [a], [a.mT], rtol=rtol), partial(own_pinv, rtol=rtol)
    )


@cache
def make_lstsq(rtol: float) -> Native:
    def create_lstsq(a: Any, b: Any) -> list[Any]:
        x = describe((*a.shape[:-2], a.shape[-1], b.shape[-1]), a.dtype)
        return create("tad.lstsq", [a, b], [x], rtol=rtol)

    original = batched(lambda a, b: own_lstsq(a, b, rtol)[0], "(m,n),(m,k)->(n,k)")
    return Native(create_lstsq, original)


def to_system(a: Any, b: Any) -> list[Any] | None:
    """Both in one type, and `b` as a matrix, if they have the same batch and rows."""
    if not isinstance(b, jax.Array | np.ndarray) or not b.size:
        return None
    columns = b[:, None] if b.ndim == 1 else b
    if columns.shape[:-1] != a.shape[:-1]:
        return None
    return [jnp.asarray(x, jnp.result_type(a, b)) for x in (a, columns)]


@replaces(jnp.linalg.solve)
def solve(original: Function, a: Any, b: Any) -> Any:
    system = is_matrix(a) and to_system(a, b)
    return SOLVE(*system).reshape(b.shape) if system else original(a, b)


@replaces(jnp.linalg.inv)
def inv(original: Function, a: Any) -> Any:
    return INV(a) if is_matrix(a) else original(a)


@replaces(jnp.linalg.slogdet)
def slogdet(original: Function, a: Any, *, method: str | None = None) -> Any:
    if not is_matrix(a) or method not in (None, "lu", "qr"):
        return original(a, method=method)
    return SlogdetResult(*SLOGDET(a))


@replaces(linalg.expm)
def expm(original: Function, A: Any, **options: Any) -> Any:  # noqa: N803 (JAX's name)
    return (
        EXPM(A) if is_matrix(A) and not options.get("upper_triangular") else original(A, **options)
    )


@replaces(jnp.linalg.pinv)
def pinv(
    original: Function, a: Any, rtol: Any = None, hermitian: bool = False, *, rcond: Any = None
) -> Any:
    given = [x for x in (rtol, rcond) if x is not None]
    is_static = len(given) < 2 and all(isinstance(x, Real) and not x < 0 for x in given)
    if hermitian or not is_static or not is_matrix(a, square=False):
        return original(a, rtol, hermitian, rcond=rcond)
    a = jnp.asarray(a)
    return make_pinv(float(given[0] if given else 10 * max(a.shape[-2:]) * jnp.finfo(a.dtype).eps))(
        a
    )


@replaces(jnp.linalg.lstsq)
def lstsq(
    original: Function, a: Any, b: Any, rcond: Any = None, *, numpy_resid: bool = False
) -> Any:
    results = original(a, b, rcond, numpy_resid=numpy_resid)
    system = is_matrix(a, square=False) and to_system(a, b)
    if not system or numpy_resid or not isinstance(rcond, Real | None):
        return results
    a, columns = system
    epsilon = float(jnp.finfo(a.dtype).eps)
    rtol = epsilon * max(a.shape) if rcond is None else epsilon if rcond < 0 else float(rcond)
    x = make_lstsq(rtol)(a, columns)
    residuals = columns - a @ x
    return x.reshape(results[0].shape), (residuals * residuals.conj()).real.sum(0), *results[2:]
