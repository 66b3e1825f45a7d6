"""The functions of JAX that take floats and can be exported, each with points to try it at.

A case is a function of one vector, and those vectors. The first is an ordinary point, where the
function is smooth. The others are at 0, at ties, and where its implementation changes formulas.
"""

from functools import partial
from operator import attrgetter

import jax
import jax.numpy as jnp
import jax.scipy.cluster.vq
import numpy as np
from jax import lax, random
from jax.custom_batching import sequential_vmap
from jax.scipy.interpolate import RegularGridInterpolator
from jax.scipy.spatial.transform import Rotation, Slerp

MODULES = {
    "jnp": jnp,
    "lax": lax,
    "nn": jax.nn,
    "ops": jax.ops,
    "image": jax.image,
    "random": random,
    "scipy": jax.scipy,
    "special": jax.scipy.special,
    "stats": jax.scipy.stats,
}
# The oldest JAX that is supported lacks these.
NEWEST = {"boxcox", "boxcox1p", "comb", "dawsn", "erfcx", "owens_t", "wofz"}
CASES = {}
KEY = random.key(3)
IDS = np.array([2, 0, 2, 1])
MASK = np.array([True, False, True, True])


def add(prefix, names, call, points):
    """`call` takes the function of each name, and then the vector."""
    module, _, rest = f"{prefix}.".partition(".")
    for name in names.split():
        path, _, _ = name.partition(":")
        assert f"{prefix}.{name}" not in CASES, name
        if path in NEWEST and not hasattr(MODULES[module], path):
            continue
        function = attrgetter(rest + path)(MODULES[module])
        CASES[f"{prefix}.{name}"] = partial(call, function), np.array(points, float)


def scalars(prefix, names, *points, call=lambda f, *x: f(*x)):
    add(prefix, names, lambda f, x: call(f, *x), [np.atleast_1d(x) for x in points])


def arrays(prefix, names, call=lambda f, x: f(x), shape=(4,), only_ordinary=False):
    """At distinct elements, at 0, at equal elements, and at a mixture."""
    size = np.prod(shape)
    ordinary = (np.arange(size) * 7 % 11 * 0.31 - 1.1) * (1 + np.arange(size) // 11 / 8)
    points = [ordinary, 0 * ordinary, 0 * ordinary + 0.75, np.resize([0, 1, 1, -1, 0], size)]
    add(prefix, names, lambda f, x: call(f, x.reshape(shape)), points[: 1 if only_ordinary else 4])


def pairs(prefix, names, call=lambda f, x, y: f(x, y), shape=(3,)):
    arrays(prefix, names, lambda f, x: call(f, x[0], x[1]), (2, *shape))


def matrices(prefix, names, call=lambda f, a: f(a), size=3):
    """Positive definite: a general one, the identity, and one whose pivots tie."""
    rows = np.arange(size)
    general = np.cos(np.add.outer(rows, rows) ** 2) + np.diag(rows + 3.0)
    tied = np.minimum.outer(rows, rows) + 1.0 + np.diag(rows)
    points = [x.ravel() for x in (general, np.eye(size), tied)]
    add(prefix, names, lambda f, a: call(f, a.reshape(size, size)), points)


def unbatched(call):
    """For a function that JAX cannot batch."""
    return lambda f, *x: sequential_vmap(partial(call, f))(*x)


# Elementwise

LINE = 0.7, 0, -1.3, 1, -1, 0.5, 3, -3, 6, 1e-9
POSITIVE = 1.4, 1, 2, 0.5, 9
UNIT = 0.3, 0, -0.5, 0.5, 1e-9
PLANE = (0.7, 1.8), (0, 0), (1, 1), (-2, 2), (0, 1.5), (1.5, 0), (-1.3, 0.6)
QUADRANT = (0.7, 1.8), (1, 1), (2, 2), (3, 1), (1.5, 4)
PROBABILITIES = 0.3, 0.5, 0.7

scalars("jnp", "abs absolute fabs angle arcsinh asinh arctan atan around round rint ceil", *LINE)
scalars("jnp", "floor trunc conj conjugate real imag cos cosh sin sinh tanh deg2rad", *LINE)
scalars("jnp", "degrees rad2deg radians exp exp2 expm1 i0 modf frexp nan_to_num negative", *LINE)
scalars("jnp", "positive sign sinc square", *LINE)
scalars("jnp", "cbrt log log2 log10 reciprocal sqrt", *POSITIVE)
scalars("jnp", "arccos acos arcsin asin arctanh atanh log1p tan", *UNIT)
scalars("jnp", "arccosh acosh", 1.5, 2, 40)
scalars("jnp", "ldexp", *LINE, call=lambda f, x: f(x, 3))
scalars("jnp", "power:whole", *LINE, call=lambda f, x: f(x, 3) + f(x, 2.0) + f(x, IDS).sum())
scalars("jnp", "add subtract multiply maximum minimum fmax fmin heaviside", *PLANE)
scalars("jnp", "logaddexp logaddexp2 hypot", *PLANE)
scalars("jnp", "arctan2 atan2 copysign", PLANE[0], *PLANE[2:])
scalars("jnp", "divide true_divide floor_divide divmod fmod mod remainder", *QUADRANT, (0, 2))
scalars("jnp", "power pow float_power", *QUADRANT, (2, 0), (1, 0))
scalars("jnp", "clip", (0.5, 0, 1), (0, 0, 1), (0, -1, 1), (2, 0, 1))
scalars("jnp", "linspace logspace", *PLANE, call=lambda f, x, y: f(x, y, 4))
scalars("jnp", "geomspace", *QUADRANT, call=lambda f, x, y: f(x, y, 4))
scalars("jnp", "kaiser", 2, 0, call=lambda f, beta: f(5, beta))
scalars("lax", "abs asinh atan bessel_i0e bessel_i1e ceil cos cosh erf erfc exp exp2", *LINE)
scalars("lax", "expm1 floor logistic neg round sign sin sinh square tanh", *LINE)
scalars("lax", "cbrt log reciprocal rsqrt sqrt", *POSITIVE)
scalars("lax", "acos asin atanh erf_inv log1p tan", *UNIT)
scalars("lax", "acosh", 1.5, 2, 40)
scalars("lax", "integer_pow", *LINE, call=lambda f, x: f(x, 5) + f(x, 0) + f(x, 2))
scalars("lax", "add sub mul max min", *PLANE)
scalars("lax", "atan2", PLANE[0], *PLANE[2:])
scalars("lax", "div rem pow", *QUADRANT)
scalars("lax", "clamp", (0, 0.5, 1), (0, 0, 1), (-1, 0, 1), (0, 2, 1))
scalars("nn", "celu elu gelu hard_sigmoid hard_silu hard_swish hard_tanh identity", *LINE)
scalars("nn", "leaky_relu log_sigmoid mish relu relu6 selu sigmoid silu soft_sign", *LINE)
scalars("nn", "softplus sparse_plus sparse_sigmoid squareplus swish tanh", *LINE)
scalars("nn", "gelu:exact", *LINE, call=lambda f, x: f(x, approximate=False))
scalars("nn", "celu:alpha elu:alpha leaky_relu:slope", (-0.7, 1.5), (0, 1), (0, 2))
scalars("nn", "log1mexp", *POSITIVE, np.log(2))

# Special functions

scalars("special", "dawsn erf erfc erfcx expit fresnel i0 i0e i1 i1e log_ndtr ndtr", *LINE)
scalars("special", "digamma gamma gammaln gammasgn", *POSITIVE, -0.5, -12.5)
scalars("lax", "digamma lgamma", *POSITIVE, -0.5, -12.5)
scalars("special", "entr exp1 expi factorial loggamma sici spence", *POSITIVE)
scalars("special", "sici:sine", *LINE, call=lambda f, x: f(x)[0])
scalars("special", "erfinv", *UNIT)
scalars("special", "logit ndtri", *PROBABILITIES)
scalars("special", "expn", *POSITIVE, call=lambda f, x: f(np.arange(4), x))
scalars("special", "polygamma", *POSITIVE, -0.5, call=lambda f, x: f(np.arange(3), x))
scalars("lax", "polygamma", *POSITIVE, call=lambda f, x: f(1.0, x))
scalars("special", "multigammaln", 2.3, 2, call=lambda f, x: f(x, 3))
scalars("special", "bessel_jn", *POSITIVE, call=lambda f, x: f(x, v=2))
scalars("special", "beta betaln gammainc gammaincc kl_div rel_entr", *QUADRANT)
scalars("lax", "igamma igammac igamma_grad_a random_gamma_grad", *QUADRANT)
scalars("special", "poch", *QUADRANT, (2, 0), (0, 1.5))
scalars("special", "boxcox boxcox1p", *QUADRANT, (2, 0), (1, 0), (2, 1e-9))
scalars("special", "xlogy xlog1py", *QUADRANT, (0, 2))
scalars("special", "comb", (5.5, 2.2), (4, 2))
scalars("special", "owens_t", *PLANE)
scalars("special", "zeta", (2.5, 1.3), (2, 2), (3, 1))
scalars("lax", "zeta", (2.5, 1.3), (2, 2), (3, 1))
scalars("special", "betainc", (1.3, 2.6, 0.3), (2, 2, 0.5), (1, 1, 0.5), (3, 1, 0.7))
scalars("lax", "betainc", (1.3, 2.6, 0.3), (2, 2, 0.5))
scalars("special", "hyp1f1", (0.7, 1.8, 0.6), (1, 2, 0), (0, 2, 1), (2, 2, 1), (-1, 2, -3))
scalars("special", "hyp2f1", (0.7, 1.2, 2.6, 0.3), (1, 1, 2, 0), (0, 1, 2, 0.5), (-1, 2, 2, -0.5))

# Distributions


def distribution(name, functions, *shapes, at=(1.1, 0.3, 1.4), centred=False):
    """`at` is a value, the location and the scale."""
    points = [(at[0], *shapes, *at[1:])]
    points += [(0.5, *np.ceil(shapes), 0, 1)] + [(0, *shapes, 0, 1), (1, *shapes, 1, 1)] * centred
    for function in functions.split():
        quantiles = [(x, *shapes, 0, 1) for x in PROBABILITIES]
        scalars(f"stats.{name}", function, *(quantiles if function in ("ppf", "isf") else points))


ALL = "logpdf pdf cdf logcdf sf logsf"
for name in ("cauchy", "norm"):
    distribution(name, f"{ALL} ppf isf", centred=True)
for name in ("gumbel_l", "gumbel_r"):
    distribution(name, f"{ALL} ppf", centred=True)
distribution("logistic", "logpdf pdf cdf sf ppf isf", centred=True)
distribution("laplace", "logpdf pdf cdf", centred=True)
distribution("t", "logpdf pdf", 2.5, centred=True)
distribution("truncnorm", ALL, -1.2, 1.7, centred=True)
distribution("expon", f"{ALL} ppf")
distribution("uniform", "logpdf pdf cdf ppf")
distribution("beta", ALL, 1.6, 1.9)
distribution("chi2", ALL, 1.6)
distribution("gamma", ALL, 0.8)
distribution("pareto", f"{ALL} ppf", 1.6, at=(2.5, 0.3, 1.4))
scalars("stats.gennorm", "logpdf pdf cdf", (0.7, 1.6), (1, 2), (-1, 1), (0, 2), (0, 1))
scalars("stats.vonmises", "logpdf pdf", (0.7, 1.6), (0, 1))
scalars("stats.wrapcauchy", "logpdf pdf", (0.9, 0.3), (np.pi, 0.5))
COUNTS = np.arange(4.0)
scalars("stats.bernoulli", "logpmf pmf cdf", *PROBABILITIES, call=lambda f, p: f(COUNTS[:2], p))
scalars("stats.geom", "logpmf pmf", *PROBABILITIES, call=lambda f, p: f(COUNTS + 1, p))
scalars("stats.binom", "logpmf pmf", *PROBABILITIES, call=lambda f, p: f(COUNTS, 3, p))
scalars("stats.nbinom", "logpmf pmf", (2.3, 0.3), (1, 0.5), call=lambda f, *x: f(COUNTS, *x))
scalars("stats.betabinom", "logpmf pmf", *QUADRANT, call=lambda f, *x: f(COUNTS, 3, *x))
scalars("stats.poisson", "logpmf pmf cdf", *POSITIVE, call=lambda f, x: f(COUNTS, x))
scalars("stats.poisson", "entropy", 1.4, 2.5)
scalars(
    "stats.multinomial",
    "logpmf pmf",
    *[(0.3, 0.45), (0.5, 0.5)],
    call=lambda f, *p: f(IDS[:2], 2, jnp.array(p)),
)
scalars(
    "stats.dirichlet",
    "logpdf pdf",
    *[(0.3, 1.4, 2.2), (0.5, 1, 1)],
    call=lambda f, x, *alpha: f(x[None], jnp.array(alpha)),
)
matrices("stats.multivariate_normal", "logpdf pdf", lambda f, a: f(a[0], a[:, 0], a))
arrays("stats", "sem rankdata")
arrays("stats", "mode", only_ordinary=True)
arrays("stats", "gaussian_kde", lambda f, x: [f(x)(x), f(x).logpdf(x)], only_ordinary=True)
arrays("stats", "gaussian_kde:box", lambda f, x: f(x).integrate_box_1d(0, 1), only_ordinary=True)

# Samplers. Those that reject are in rules.py, since a difference is not their derivative.

scalars("random", "truncated_normal", (-0.7, 1.3), (0, 1), call=lambda f, *x: f(KEY, *x))
scalars("random", "uniform", (-0.7, 1.3), (0, 1), call=lambda f, *x: f(KEY, (2,), float, *x))
scalars("random", "lognormal pareto rayleigh wald", *POSITIVE, call=lambda f, x: f(KEY, x))
scalars("random", "weibull_min", *QUADRANT, call=lambda f, *x: f(KEY, *x))
scalars("random", "double_sided_maxwell", *PLANE, call=lambda f, *x: f(KEY, *x))
scalars("random", "triangular", (-1, 0.8, 1.5), (-1, 0, 1), call=lambda f, *x: f(KEY, *x))
matrices("random", "multivariate_normal", lambda f, a: f(KEY, a[0], a))
arrays("random", "permutation choice", lambda f, x: f(KEY, x))

# Reductions, scans and sorts

arrays("jnp", "amax amin max min ptp mean average median sum prod std var cumsum cumprod sort")
arrays("jnp", "cumulative_sum cumulative_prod nancumsum nancumprod nanmax nanmin nanmean")
arrays("jnp", "nanmedian nanprod nanstd nansum nanvar diff ediff1d gradient trapezoid unwrap")
arrays("jnp", "polyder polyint poly vander histogram_bin_edges")
arrays("jnp", "logaddexp.reduce logaddexp2.reduce logaddexp.accumulate")
arrays("jnp", "quantile nanquantile", lambda f, x: f(x, 0.45 + x[0] / 100))
arrays("jnp", "percentile nanpercentile", lambda f, x: f(x, 45 + x[0]))
arrays("jnp", "partition", lambda f, x: f(x, 2))
arrays("jnp", "unique", lambda f, x: f(x, size=4), only_ordinary=True)
arrays("jnp", "union1d setdiff1d setxor1d", lambda f, x: f(x[:2], x[2:], size=2), (4,), True)
arrays("jnp", "bincount", lambda f, x: f(IDS, x, length=3))
arrays("jnp", "histogram", lambda f, x: f(COUNTS, 3, weights=x))
arrays("jnp", "histogram2d", lambda f, x: f(COUNTS, COUNTS, 2, weights=x)[0])
arrays("jnp", "histogramdd", lambda f, x: f(COUNTS[:, None], 2, weights=x)[0])
arrays("jnp", "average:weighted", lambda f, x: f(x, weights=x + 3))
arrays("jnp", "interp", lambda f, x: f(x[0] + 1.5, COUNTS + x / 8, x))
arrays("jnp", "cov corrcoef", shape=(2, 3))
arrays("lax", "cumsum cumprod cummax cummin cumlogsumexp sort")
arrays("lax", "reduce_sum reduce_prod reduce_max reduce_min", lambda f, x: f(x, (0,)))
arrays("lax", "top_k", lambda f, x: f(x, 2))
arrays("lax", "sort_key_val", lambda f, x: f(x, x * x))
arrays("lax", "reduce", lambda f, x: f(x, 1.0, lambda a, b: a * b, (0,)))
arrays("lax", "reduce:logaddexp", lambda f, x: f(x, -np.inf, jnp.logaddexp, (0,)))
arrays("lax", "associative_scan", lambda f, x: f(jnp.logaddexp, x))
arrays("lax", "reduce_window:max", lambda f, x: f(x, -np.inf, lax.max, (2,), (1,), "VALID"))
arrays("lax", "reduce_window:sum", lambda f, x: f(x, 0.0, lax.add, (2,), (1,), "SAME"))
arrays("nn", "softmax log_softmax logsumexp logmeanexp glu")
arrays("nn", "softmax:where logsumexp:where", lambda f, x: f(x, where=MASK))
arrays("nn", "standardize", lambda f, x: f(x, epsilon=0.5))
arrays("special", "softmax log_softmax logsumexp")
pairs("special", "logsumexp:weighted", lambda f, x, y: f(x, b=y + np.array([5, 0, 0])))
pairs("special", "logsumexp:signed", lambda f, x, y: f(x, b=y - np.eye(3)[0] * 5, return_sign=True))
arrays("ops", "segment_sum segment_prod segment_max segment_min", lambda f, x: f(x, IDS, 3))
arrays("scipy", "integrate.trapezoid", lambda f, x: f(x, x * x))
arrays("scipy", "cluster.vq.vq", lambda f, x: f(x, np.array([[3.0, 0], [-9, 1]])), (2, 2))
arrays("scipy", "ndimage.map_coordinates", lambda f, x: f(x, [x[:2] / 8 + 1.5], order=1))
arrays("image", "resize", lambda f, x: f(x, (6,), "cubic"))
arrays(
    "image",
    "scale_and_translate",
    lambda f, x: f(x, (3,), (0,), 1.5 + x[:1] / 16, x[1:2] / 16, "lanczos3"),
)

# Products

pairs("jnp", "dot inner outer vdot vecdot kron cross convolve correlate polyadd polysub polymul")
pairs("jnp", "polyval append")
pairs("jnp", "polydiv", lambda f, x, y: f(x, y[:2] + 3))
pairs("jnp", "matmul tensordot matvec vecmat", shape=(2, 2))
pairs("jnp", "einsum", lambda f, x, y: f("i,j,j", x, y, y))
pairs("jnp.linalg", "cross outer vecdot")
pairs("jnp.linalg", "matmul tensordot", shape=(2, 2))
pairs("lax", "dot")
pairs("lax", "batch_matmul", shape=(2, 2))
pairs("lax", "dot_general", lambda f, x, y: f(x, y, (((0,), (0,)), ((), ()))))
pairs("lax", "conv conv_general_dilated", lambda f, *x: f(*x, (1,), "SAME"), (1, 1, 3))
pairs("lax", "conv_transpose", lambda f, x, y: f(x, y.reshape(3, 1, 1), (2,), "SAME"), (1, 3, 1))
arrays("lax", "conv_general_dilated_patches", lambda f, x: f(x, (2,), (1,), "SAME"), (1, 1, 3))
pairs("lax", "conv_general_dilated_local", lambda f, *x: f(*x, (1,), "VALID", (1,)), (1, 1, 1))
pairs("lax", "ragged_dot", unbatched(lambda f, x, y: f(x, y[None], np.int32([2]))), (2, 2))
pairs("scipy.signal", "convolve correlate")
pairs("scipy.signal", "convolve2d correlate2d", shape=(2, 2))
arrays("scipy.signal", "detrend", lambda f, x: f(x, type="constant"))

# Linear algebra

matrices("jnp.linalg", "cholesky inv slogdet det trace diagonal matrix_transpose")
matrices("jnp.linalg", "slogdet:2", size=2)
matrices("jnp.linalg", "solve", lambda f, a: f(a, a[0] ** 2))
matrices("jnp.linalg", "matrix_power", lambda f, a: f(a, 3) + f(a, -2))
matrices("jnp.linalg", "multi_dot", lambda f, a: f([a, a, a]))
matrices("jnp.linalg", "cond", lambda f, a: f(a, "fro"))
matrices("jnp.linalg", "tensorinv", lambda f, a: f(a, 1))
matrices("jnp.linalg", "tensorsolve", lambda f, a: f(a, a[0] ** 2))
arrays("jnp.linalg", "det:4", shape=(4, 4))
arrays("jnp.linalg", "det:6", shape=(6, 6))
arrays("jnp.linalg", "norm vector_norm matrix_norm", shape=(2, 2))
arrays("jnp.linalg", "norm:orders", lambda f, x: [f(x, p) for p in (1, 4, np.inf, -np.inf)])
matrices("lax.linalg", "cholesky lu")
matrices("lax.linalg", "triangular_solve", lambda f, a: f(a, a * a, lower=True))
matrices("scipy.linalg", "cholesky inv det lu lu_factor")
matrices("scipy.linalg", "cho_factor", lambda f, a: f(a)[0])
matrices("scipy.linalg", "solve solve_triangular", lambda f, a: f(a, a[0] ** 2))
matrices("scipy.linalg", "solve:definite", lambda f, a: f(a + a.T, a[0] ** 2, assume_a="pos"))
matrices("scipy.linalg", "cho_solve", lambda f, a: f((a, True), a[0] ** 2))
matrices("scipy.linalg", "lu_solve", lambda f, a: f((a, np.int32([2, 2, 2])), a[0] ** 2))
matrices("scipy.sparse.linalg", "cg bicgstab", lambda f, a: f(a + a.T, a[0] ** 2, tol=1e-15)[0])
matrices("scipy.sparse.linalg", "gmres", lambda f, a: f(a, a[0] ** 2, tol=1e-15)[0])
matrices("lax.linalg", "cholesky_update", unbatched(lambda f, a: f(jnp.triu(a), a[0] - 1)))
matrices("lax.linalg", "symmetric_product", unbatched(lambda f, a: f(a, a)))
arrays(
    "scipy.linalg", "eigh_tridiagonal", lambda f, x: f(x[:3], x[3:] + 2, eigvals_only=True), (5,)
)
arrays("scipy.linalg", "expm", shape=(2, 2))
pairs("scipy.linalg", "expm_frechet", shape=(2, 2))
arrays("scipy.linalg", "block_diag circulant fiedler hankel toeplitz")
arrays("scipy.linalg", "companion fiedler_companion", lambda f, x: f(x + 3))
arrays("scipy.linalg", "convolution_matrix", lambda f, x: f(x, 2))
arrays("scipy.linalg", "leslie", lambda f, x: f(x, x[1:]))

# Rotations and grids

MODULES |= {"Rotation": Rotation, "Slerp": Slerp, "Grid": RegularGridInterpolator}
UNIT_QUATERNION = np.array([0, 0, 0, 3.0])
arrays("Rotation", "from_rotvec", lambda f, x: f(x).quat, (3,))
arrays("Rotation", "from_mrp", lambda f, x: f(x).quat, (3,))
arrays("Rotation", "from_euler", lambda f, x: f("xyz", x).quat, (3,))
matrices("Rotation", "from_matrix", lambda f, a: f(a + np.eye(3)).quat)
for name in ("as_rotvec", "as_matrix", "as_mrp", "magnitude", "inv"):
    arrays("Rotation", name, lambda f, x: f(Rotation.from_quat(x + UNIT_QUATERNION)))
arrays("Rotation", "as_euler", lambda f, x: f(Rotation.from_quat(x + UNIT_QUATERNION), "xyz"))
arrays("Rotation", "apply", lambda f, x: f(Rotation.from_quat(x + UNIT_QUATERNION), x[:3]))
arrays("Slerp", "init", lambda f, x: f(COUNTS[:2], Rotation.from_mrp(x / 4))(0.25).quat, (2, 3))
arrays("Grid", "__call__", lambda f, x: f(RegularGridInterpolator([COUNTS], x), x[:1] / 8 + 1.5))

# Control flow

arrays("lax", "map", lambda f, x: f(jax.nn.softplus, x))
arrays("lax", "scan", lambda f, x: f(lambda a, b: (jnp.logaddexp(a, b), a), 0.0, x))
arrays("lax", "fori_loop", lambda f, x: f(0, 2, lambda _, x: jnp.arcsinh(jnp.sinc(x)), x))
arrays(
    "lax",
    "while_loop",
    lambda f, x: f(lambda s: s[0] < 2, lambda s: (s[0] + 1, jnp.i0(s[1])), (0, x)),
)
arrays("lax", "cond", lambda f, x: f(x[0] < 0.5, jax.nn.softplus, jnp.sinc, x))
arrays("lax", "switch", lambda f, x: f(1, [jnp.sinc, jax.nn.softplus], x))

# Moving elements

arrays(
    "jnp", "array asarray atleast_1d atleast_2d atleast_3d block column_stack concat", shape=(2, 2)
)
arrays(
    "jnp", "concatenate copy diag diagflat diagonal dstack flip fliplr flipud hstack", shape=(2, 2)
)
arrays("jnp", "matrix_transpose ravel rot90 squeeze stack trace transpose tril triu", shape=(2, 2))
arrays("jnp", "unstack vstack", shape=(2, 2))
arrays("jnp", "array_split split hsplit vsplit dsplit tile repeat", lambda f, x: f(x, 2), (2, 2, 2))
arrays("jnp", "delete expand_dims roll rollaxis pad take resize", lambda f, x: f(x, 1), (2, 2))
arrays("jnp", "moveaxis swapaxes", lambda f, x: f(x, 0, 1), (2, 2))
arrays("jnp", "permute_dims", lambda f, x: f(x, (1, 0)), (2, 2))
arrays("jnp", "reshape broadcast_to", lambda f, x: f(x, (1, 4)))
arrays("jnp", "broadcast_arrays meshgrid full_like", lambda f, x: f(x, x[:1]))
arrays("jnp", "pad:mean", lambda f, x: [f(x, 1, m) for m in ("mean", "reflect", "linear_ramp")])
arrays("jnp", "astype", lambda f, x: f(x, float))
arrays("jnp", "full", lambda f, x: f((2, 4), x))
arrays("jnp", "insert", lambda f, x: f(x, 1, x[0]))
arrays("jnp", "where", lambda f, x: f(MASK, x, -x))
arrays("jnp", "select", lambda f, x: f([MASK], [x], -x))
arrays("jnp", "piecewise", lambda f, x: f(x, [MASK], [jnp.sinc, jnp.arcsinh]))
arrays("jnp", "choose", lambda f, x: f(IDS, list(x), mode="clip"))
arrays("jnp", "compress extract", lambda f, x: f(MASK, x, size=3))
arrays("jnp", "take_along_axis", lambda f, x: f(x, IDS, 0))
arrays("jnp", "put", lambda f, x: f(x, IDS[1:], x[1:], inplace=False))
arrays("jnp", "place", lambda f, x: f(x, MASK, x[1:], inplace=False))
arrays("jnp", "put_along_axis", lambda f, x: f(x, IDS[1:], x[1:], 0, inplace=False))
arrays("jnp", "fill_diagonal", lambda f, x: f(x, x[0], inplace=False), (2, 2))
arrays("jnp", "apply_along_axis", lambda f, x: f(jax.nn.softplus, 0, x), (2, 2))
arrays("jnp", "apply_over_axes", lambda f, x: f(jnp.prod, x, (0,)), (2, 2))
arrays("jnp", "vectorize", lambda f, x: f(jax.nn.softplus)(x))
arrays("lax", "broadcast rev expand_dims squeeze", lambda f, x: f(x, (1,)), (3, 1))
arrays("lax", "reshape", lambda f, x: f(x, (2, 2)))
arrays("lax", "transpose", lambda f, x: f(x, (1, 0)), (2, 2))
arrays("lax", "broadcast_in_dim", lambda f, x: f(x, (4, 2), (0,)))
arrays("lax", "concatenate", lambda f, x: f([x, x], 0))
arrays("lax", "collapse index_in_dim dynamic_index_in_dim", lambda f, x: f(x, 0), (2, 2))
arrays("lax", "slice dynamic_slice", lambda f, x: f(x, (1,), (3,)))
arrays("lax", "slice_in_dim dynamic_slice_in_dim", lambda f, x: f(x, 1, 3))
arrays("lax", "dynamic_update_slice", lambda f, x: f(x, x[:2], (1,)))
arrays("lax", "dynamic_update_slice_in_dim", lambda f, x: f(x, x[:2], 1, 0))
arrays("lax", "dynamic_update_index_in_dim", lambda f, x: f(x, x[0], 1, 0))
arrays("lax", "pad", lambda f, x: f(x, x[0], [(1, 0, 1)]))
arrays("lax", "split", lambda f, x: f(x, (1, 3)))
arrays("lax", "select select_n", lambda f, x: f(MASK, x, -x))
arrays("lax", "optimization_barrier")
SCATTER = lax.ScatterDimensionNumbers((), (0,), (0,))
arrays("lax", "scatter_add scatter_sub scatter_mul", lambda f, x: f(x, IDS[:, None], x, SCATTER))
arrays("lax", "scatter scatter_max scatter_min", lambda f, x: f(x, IDS[1:, None], x[:3], SCATTER))
arrays(
    "lax", "scatter_apply", lambda f, x: f(x, IDS[1:, None], jnp.sinc, SCATTER, update_shape=(3,))
)
