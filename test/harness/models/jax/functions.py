"""JAX functions in 32 bits, each with the shapes of its arguments."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, nn
from jax.scipy import linalg, sparse, special

from harness.models.jax.compare import check_in_groups

ids = np.array([3, 0, 3, 1], np.int32)


def gru(w, u, xs):
    def cell(h, x):
        z, r, n = jnp.split(x @ w + h @ u, 3, -1)
        h += nn.sigmoid(z) * (jnp.tanh(n * nn.sigmoid(r)) - h)
        return h, h

    return lax.scan(cell, jnp.zeros((2, 4)), xs, reverse=True)[1]


def grow(x):
    return lax.while_loop(lambda x: x @ x < 50, lambda x: 1.5 * x + jnp.sin(x), x)


def branches(x):
    first = lax.cond(x.sum() > 0, jnp.sin, lambda x: x**3, x)
    return first + lax.switch(jnp.argmax(x) % 3, [jnp.cos, jnp.exp, jnp.abs], x)


def convolution(strides, **options):
    layout = ("NHWC", "HWIO", "NHWC")
    options |= {"window_strides": strides, "padding": "SAME", "dimension_numbers": layout}
    return partial(lax.conv_general_dilated, **options)


def pools(x):
    window = (1, 3, 3, 1), (1, 2, 2, 1), "SAME"
    return lax.reduce_window(x, -jnp.inf, lax.max, *window) * lax.reduce_window(
        x, 0.0, lax.add, *window
    )


def dropout(x):
    return x * jax.random.bernoulli(jax.random.key(0), 0.5, x.shape)


def narrow(dtype, x, w):
    return jnp.dot(x.astype(dtype), w.astype(dtype), preferred_element_type=jnp.float32)


def definite(a):
    return a @ a.T + 4 * jnp.eye(len(a))


@jax.custom_vjp
def straight_through(x):
    return jnp.round(x)


straight_through.defvjp(lambda x: (jnp.round(x), None), lambda _, cotangent: (cotangent,))

CASES = {
    "attention": (partial(nn.dot_product_attention, is_causal=True), *[(2, 5, 2, 4)] * 3),
    "scan": (gru, (3, 12), (4, 12), (5, 2, 3)),
    "fori": (lambda x: lax.fori_loop(0, 4, lambda i, x: jnp.sin(x + i), x).sum(), ()),
    "branches": (branches, (5,)),
    "sorts": (lambda x: jnp.sort(x, 0) * x[jnp.argsort(x[:, 0])] + jnp.median(x), (5, 6)),
    "top_k": (lambda x: lax.top_k(x, 3)[0], (4, 9)),
    "cumulative": (lambda x: x.cumsum(0) + x.cumprod(1) + lax.cummax(x, 1, reverse=True), (4, 6)),
    "complex_cumsum": (lambda x: abs(jnp.exp(1j * x).cumsum(0)), (4, 2)),
    "cumlogsumexp": (lax.cumlogsumexp, (5,)),
    "gathers": (lambda x: x[ids] * jnp.take_along_axis(x, ids[:, None], 1), (4, 6)),
    "scatters": (lambda x, y: x.at[ids].add(y).at[ids[1:]].set(y[1:]).at[9].set(0), (5, 3), (4, 3)),
    "scatter_max": (lambda x, y: x.at[:, ids].max(y), (3, 5), (3, 4)),
    "batched_scatter": (
        lambda x: jax.vmap(lambda r, i: r.at[i + 2].add(r[0] ** 2))(x, ids),
        (4, 5),
    ),
    "strided": (convolution((2, 3), rhs_dilation=(2, 1)), (2, 9, 8, 3), (3, 2, 3, 4)),
    "grouped": (convolution((1, 2), feature_group_count=2), (2, 6, 6, 4), (3, 3, 2, 6)),
    "pools": (pools, (2, 7, 7, 3)),
    "standardize": (partial(nn.standardize, axis=(0, 1)), (4, 5, 3)),
    "dropout": (dropout, (4, 6)),
    "special": (lambda x: special.gammaln(x * x + 1) + special.log_ndtr(x) + jnp.sinc(x), (9,)),
    "cholesky": (lambda a, b: linalg.cho_solve(linalg.cho_factor(definite(a)), b), (4, 4), (4, 2)),
    "lu": (lambda a: jnp.linalg.inv(a) + jnp.linalg.slogdet(a)[1], (3, 3)),
    "cg": (lambda a, b: sparse.linalg.cg(definite(a), b, tol=1e-7)[0], (4, 4), (4,)),
    "stop_gradient": (lambda x: x * lax.stop_gradient(x), (4,)),
    "custom_jvp": (lambda x: nn.relu(x - lax.stop_gradient(x)), (4,)),
    "custom_vjp": (lambda x: x * straight_through(x), (4,)),
    "inner_gradient": (jax.vmap(jax.grad(lambda x: jnp.tanh(x).prod())), (3, 4)),
}
NARROW = {
    "bf16": (partial(narrow, jnp.bfloat16), (4, 8), (8, 3)),
    "f16": (partial(narrow, jnp.float16), (4, 8), (8, 3)),
}

if __name__ == "__main__":
    check_in_groups(CASES, 2e-4)
    check_in_groups(NARROW, 2e-2)
    # JAX has no reverse mode for a while loop.
    check_in_groups({"while": (grow, (3,))}, 2e-4, mode="forward")
