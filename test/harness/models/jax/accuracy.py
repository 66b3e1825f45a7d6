"""Corrected functions at large, small and ill-conditioned arguments.

The value must be JAX's, and the derivatives those that mpmath finds.
"""

import jax
import jax.numpy as jnp
import mpmath as mp
import numpy as np
from jax import nn
from jax.scipy import special

from harness.cases import check_all
from harness.models.jax.orders import export_text, run

mp.mp.dps = 120
KERNEL = np.exp(-(np.subtract.outer(*[np.arange(4.0)] * 2) ** 2) / 50).astype("f")
GENERAL = np.cos(np.arange(36.0).reshape(6, 6) ** 2).astype("f")


def check(function, exact, points, order=1, tolerance=200):
    """By the first number of each point. `tolerance` is in units of the last place."""
    rows = np.float32(points).astype(float).reshape(len(points), -1)
    want = np.array(
        [
            [mp.diff(lambda t, r=rest: exact(t, *r), x, n + 1, h=1e-40) for n in range(order)]
            for x, *rest in mp.matrix(rows).tolist()
        ],
        float,
    )
    for dtype, mode in ("f4", "reverse"), ("f8", "forward"):
        point, *others = rows.T.astype(dtype)

        def batched(x, others=others):
            return jax.vmap(function)(x, *others)

        [(value, *got)] = run(export_text(batched, point), point, [mode] * order)
        margin = tolerance * np.finfo(dtype).eps
        np.testing.assert_allclose(value, jax.jit(batched)(point, others), margin, err_msg=dtype)
        np.testing.assert_allclose(got, want.T, margin, err_msg=dtype)


def determinant(a, tolerance=200):
    """Along a scaling of the diagonal."""
    a = np.float32(a)
    diagonal = np.diag(np.diag(a))
    return (
        lambda t: jnp.linalg.det(a + t * diagonal),
        lambda t: mp.det(mp.matrix(a.tolist()) + t * mp.matrix(diagonal.tolist())),
        [0],
        2,
        tolerance,
    )


CASES = {
    "det_of_kernel": determinant(KERNEL, 5e4),
    "det_scaled": determinant(np.diag([1e-12] * 4 + [1e12] * 4)),
    "det_graded": determinant(GENERAL * np.logspace(-9, 9, 6)[:, None]),
    "betaln": (
        special.betaln,
        lambda a, b: mp.log(abs(mp.beta(a, b))),
        [(1e6, 2), (2, 1e6), (1e-6, 3), (3, 1e-6), (1e8, 1e8), (-0.75, 2)],
        2,
    ),
    "poch": (
        special.poch,
        mp.rf,
        [(20, 1e-4), (1e-8, 2), (0.25, 1e-5), (20, -19.5), (-2.5, 1.25)],
        1,
        500,
    ),
    "ndtri": (
        special.ndtri,
        lambda p: mp.sqrt(2) * mp.erfinv(2 * p - 1),
        [1e-20, 0.3, 0.9999],
        1,
        15,
    ),
    "hyp2f1_by_c": (
        lambda c, a, b, x: special.hyp2f1(a, b, c, x),
        lambda c, a, b, x: mp.hyp2f1(a, b, c, x),
        [(2, 1, 1e-6, -0.95), (3.5, 0.5, 1, 1)],
    ),
    "hypot": (jnp.hypot, mp.hypot, [(1, 1e-4), (1e-4, 1), (3e20, 4e20), (3e-20, 4e-20)], 2),
    "logsumexp": (
        lambda x, y: special.logsumexp(jnp.stack([x, y]), b=np.float32([2, 3])),
        lambda x, y: mp.log(2 * mp.exp(x) + 3 * mp.exp(y)),
        [(1e6, 1e6 + 1), (-1e6, -1e6), (0, 50)],
    ),
    "standardize_by_given_mean": (
        lambda x: nn.standardize(jnp.stack([x, 2 * x]), mean=1.0, epsilon=0.5)[0],
        lambda x: (x - 1) / mp.sqrt(2.5 * x * x - 0.5),
        [3],
    ),
    "hyp1f1": (
        lambda b, a, x: special.hyp1f1(a, b, x),
        lambda b, a, x: mp.hyp1f1(a, b, x),
        [(1e4, 2, -90), (2, 1e-5, -0.5), (2, 0.5, 40), (1e6, 1, -1), (2, 1e-6, -5)],
    ),
    "hyp2f1": (
        special.hyp2f1,
        mp.hyp2f1,
        [
            (0.5, 1, 3.5, 1),
            (0.5, 1, 2.5, 0.9999),
            (0.5, 1, 1.25, 0.999),
            (2, 1, 1e4, -0.5),
            (1, 2, 40, 1),
        ],
    ),
}
# The oldest JAX that is supported lacks it.
if hasattr(special, "boxcox1p"):
    CASES["boxcox1p"] = (
        special.boxcox1p,
        lambda x, p: ((1 + x) ** p - 1) / p,
        [(1e-8, 1e8), (9, 1e-8)],
    )

if __name__ == "__main__":
    check_all(check, CASES)
