"""Keys, complex and unsigned numbers, FFTs, factorizations, sorts and scatters, against JAX."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, random
from jax.scipy import linalg, special

from harness.models.jax.compare import check_in_groups

jax.config.update("jax_enable_x64", True)
KEY = random.key(7)
IDS = np.array([3, 0, 3, 1, 9, -2])
LARGE = np.array([3, 2**32 - 1, 2**31, 7, 0, 3], np.uint32)
MASK = np.arange(300) % 7 % 3 == 1
Z = complex


def carried_keys(key, x):
    def step(state, _):
        key, used = random.split(state[0])
        return (key, jnp.sin(state[1]) + random.normal(used, x.shape)), used

    return lax.scan(step, (key, x), length=3)


@jax.custom_vjp
def noisy(key, x):
    return x


noisy.defvjp(lambda key, x: (x, key), lambda key, c: (None, c * random.uniform(key, c.shape)))

# Neither rule is holomorphic, and no body has a slope.
by_backward = jax.custom_vjp(lambda z: lax.stop_gradient(z * z))
by_backward.defvjp(lambda z: (by_backward(z), z), lambda z, c: (2 * z * c + 1j * c.conj(),))
by_jvp = jax.custom_jvp(lambda z: lax.stop_gradient(z * z))
by_jvp.defjvps(lambda t, _, z: 2 * z * t + 1j * t.conj())
simple = jax.custom_jvp(lambda z: lax.stop_gradient(z * z))
simple.defjvps(lambda t, _, z: 2 * z * t)


def adjoint(a):
    return a.mT.conj()


def definite(a):
    return a @ adjoint(a) + 2 * jnp.eye(a.shape[-1])


def spectral(a):
    """The signs of vectors are TensorAD's own, so only what is free of them is compared."""
    w, v = jnp.linalg.eigh(a)
    return w, (v * jnp.sin(w)[..., None, :]) @ adjoint(v), jnp.linalg.eigvalsh(a, "U")


def singular(a):
    u, s, vh = jnp.linalg.svd(a, full_matrices=False)
    return s, u @ vh, jnp.linalg.svdvals(a)


def general(a):
    w, left, right = lax.linalg.eig(lax.stop_gradient(a))
    sums = [(abs(v) * w.real).sum(-1) for v in (left, right)]
    return jnp.exp(jnp.linalg.eigvals(a)).sum(), *sums


def reflections(a, c):
    """JAX has no derivative of these."""
    h, taus = jnp.linalg.qr(lax.stop_gradient(a), mode="raw")
    given = lax.stop_gradient(c)
    return (
        *(h, taus, lax.linalg.householder_product(h.mT, taus)),
        lax.linalg.ormqr(h.mT, taus, given, transpose=True) * c,
        lax.linalg.ormqr(h.mT, taus, given.mT, left=False),
    )


def triangular(a, b):
    solve = partial(lax.linalg.triangular_solve, a + 3 * jnp.eye(3))
    return (
        solve(b, left_side=True, lower=True, transpose_a=True, conjugate_a=True),
        solve(b.mT, transpose_a=True, unit_diagonal=True),
        solve(b.mT, lower=True, conjugate_a=True),
    )


def tridiagonal(bands, b):
    below, diagonal, above = bands * np.array([[0, 1, 1, 1], [0, 1, 1, 1], [1, 1, 1, 0]])
    return lax.linalg.tridiagonal_solve(below, diagonal, above, b)


def windows(x, y):
    dims = lax.ScatterDimensionNumbers((0, 2), (), (1, 0))
    corners = np.array([[0, 1], [1, 1], [4, 0], [2, 3]])
    return [f(x, corners, y, dims) for f in (lax.scatter_add, lax.scatter_max, lax.scatter)]


def unsigned(x, u):
    u = jnp.asarray(u)
    return (
        *(jnp.sort(u), jnp.argsort(u), lax.top_k(u, 2), lax.cummax(u), jnp.cumsum(u)),
        *(u.at[IDS].max(u[::-1]), u.at[IDS].add(u), u // 3 % 5 >> 1, x[u % 4], x * u.max()),
        lax.while_loop(lambda c: c[0] > 9, lambda c: (c[0] // 1000, c[1] + 1), (u[1], 0)),
    )


# Those that JAX differentiates as their StableHLO is written, so that a file will do too.
PLAIN = {
    "keys": (carried_keys, KEY, (3,)),
    "key_array": (lambda keys, x: (keys[1:], x * jax.vmap(random.uniform)(keys)), KEY[None], (1,)),
    "key_constant": (lambda x: x * random.normal(random.fold_in(KEY, 3), x.shape), (200,)),
    "samplers": (lambda x: (random.categorical(KEY, x), random.permutation(KEY, x)), (5,)),
    "unsigned": (unsigned, (4,), LARGE),
    "mask": (lambda x: jnp.where(MASK, x, 0), (300,)),
    "empty": (lambda x: (jnp.sort(x[:0]), x[:0].cumsum().sum() + x, x.at[IDS[:0]].add(1)), (3,)),
    "fft": (lambda z: (jnp.fft.fft2(z), jnp.fft.ifft(z, 7, 0, "ortho")), (3, 5, Z)),
    "rfft": (lambda x: jnp.fft.irfftn(jnp.fft.rfftn(x) ** 2, (4, 5)), (4, 6)),
    "dct": (jax.scipy.fft.dct, (6,)),
    "cholesky": (
        lambda a: (jnp.linalg.cholesky(definite(a)), linalg.cholesky(definite(a))),
        (2, 3, 3, Z),
    ),
    "triangular": (triangular, (3, 3, Z), (3, 2, Z)),
    "lu": (lambda a: (lax.linalg.lu(a), linalg.lu(a[0].T)), (2, 4, 3)),
    "qr": (lambda a: (jnp.linalg.qr(a), jnp.linalg.qr(a[:, :3], "complete")), (2, 4, 3, Z)),
    "qr_complete": (lambda a: jnp.linalg.qr(lax.stop_gradient(a), "complete")[0] * a[0, 0], (4, 2)),
    "qr_pivoted": (partial(linalg.qr, mode="economic", pivoting=True), (4, 3)),
    "eigh": (lambda a: spectral(a + adjoint(a)), (2, 3, 3, Z)),
    "svd": (lambda a, b: (singular(a), singular(b)), (2, 4, 3), (2, 3, Z)),
    "solve": (lambda a, b: (jnp.linalg.solve(a, b), jnp.linalg.inv(a)), (3, 3, Z), (3,)),
    "slogdet": (lambda a: (jnp.linalg.slogdet(a), jnp.linalg.det(a)), (2, 4, 4)),
    "lstsq": (lambda a, b: (jnp.linalg.lstsq(a, b), jnp.linalg.pinv(a)), (5, 3), (5,)),
    "tridiagonal": (tridiagonal, (3, 4), (4, 2)),
    "sort": (lambda x: (jnp.sort(x, 0, descending=True), lax.top_k(x, 2, axis=0)), (5, 3)),
    "sort_by_keys": (
        lambda x, z: (lax.sort((x.round(), x, z), 0, True, 2), z.sort()),
        (6,),
        (6, Z),
    ),
    "cumulative": (lambda x: (x.cumsum(1), x.cumprod(0), lax.cummin(x, reverse=True)), (4, 3)),
    "cumulative_complex": (lambda z: (lax.cumsum(z, reverse=True), z.cumprod()), (4, Z)),
    "scatters": (
        lambda x, y: [getattr(x.at[IDS], f)(y) for f in ("add", "subtract", "min", "set")],
        *[(5, 2), (6, 2)],
    ),
    "scatter_product": (lambda x, y: x.at[IDS[1:4]].mul(y, unique_indices=True), (5, Z), (3, Z)),
    "scatter_few": (lambda x, y: (x.at[IDS].set(y), x.at[IDS[0]].add(y[0])), (99,), (6,)),
    "scatter_windows": (windows, (5, 4), (2, 4, 2)),
    "scatter_flags": (lambda x: x * jnp.zeros(5, bool).at[IDS].max(IDS > 0), (5,)),
    "special": (
        lambda x: (special.erfinv(jnp.tanh(x)), special.gammaln(x), special.digamma(x)),
        (4,),
    ),
    "polygamma": (lambda x: special.polygamma(np.arange(4), x * x + 1), (4,)),
    "complex_functions": (
        lambda z: [
            f(z) for f in (jnp.exp, jnp.log1p, jnp.sqrt, jnp.tanh, jnp.sinh, jnp.angle, abs)
        ],
        (3, Z),
    ),
    "complex_products": (
        lambda z, x: (z @ x @ adjoint(z), z**z, z.prod(), z / x),
        (2, 2, Z),
        (2, 2),
    ),
    "complex_convolution": (jnp.convolve, (4, Z), (3, Z)),
}
WITH_RULES = {
    "key_in_rule": (noisy, KEY, (3,)),
    "complex_rules": (lambda z: (by_backward(z), by_jvp(z), simple(z)), (3, Z)),
    "complex_stop_gradient": (lambda z: z * lax.stop_gradient(z), (3, Z)),
    "complex_inverses": (
        lambda z: [f(z.at[0].set(z[0].real / 9)) for f in (jnp.arcsin, jnp.arctanh, jnp.arcsinh)],
        (3, Z),
    ),
    "complex_sigmoid": (jax.nn.sigmoid, (3, Z)),
    "complex_slogdet": (lambda a: (jnp.linalg.slogdet(a), jnp.linalg.det(a)), (4, 4, Z)),
    "complex_cg": (
        lambda a, b: jax.scipy.sparse.linalg.cg(definite(a), b, tol=1e-14)[0],
        (3, 3, Z),
        (3, Z),
    ),
    "eig": (lambda a, b: (general(a), general(b)), (3, 3), (2, 2, Z)),
    "reflections": (reflections, (2, 4, 3, Z), (2, 4, 2, Z)),
    "expm": (lambda a: jax.vmap(linalg.expm, 2)(a), (3, 3, 2)),
    "shared_matrix": (jax.vmap(jnp.linalg.solve, (None, 0)), (3, 3), (2, 3)),
    "inner_gradients": (
        jax.grad(lambda a: jnp.linalg.det(a) + jnp.linalg.inv(a).sum() + special.ndtr(a).sum()),
        (4, 4),
    ),
    "transposed_solve": (
        lambda a, b: jax.linear_transpose(partial(jnp.linalg.solve, a), b)(b),
        *[(3, 3), (3,)],
    ),
    "incomplete": (lambda a, x: (special.gammainc(a * a, x * x), special.i0e(x)), (3,), ()),
    "bf16": (
        lambda x: [f(x) for f in (jnp.sort, jnp.cumsum, jax.nn.sigmoid, special.erf, jax.nn.relu)],
        (5, jnp.bfloat16),
    ),
}

if __name__ == "__main__":
    check_in_groups(PLAIN | WITH_RULES, 1e-9)
