"""Derivative rules in JAX: to which order they hold, and what is an error beyond it."""

import math
from functools import partial

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np
from jax import lax, nn, random
from jax.custom_derivatives import linear_call
from jax.experimental import hijax, io_callback
from jax.experimental.ode import odeint
from jax.interpreters import ad, mlir
from jax.scipy import special, stats

from harness.cases import check_all, raises
from harness.models.jax.compare import QUICKLY
from harness.models.jax.orders import export_text, run
from tensorad import CompileError
from tensorad.export import ExportError

KEY = random.key(3)
frozen = lax.stop_gradient


def export_at(function, *points, dtype=float):
    """`function` takes one number. It is called on each point, and not batched."""
    point = np.array(points, dtype)
    return export_text(lambda x: jnp.stack([function(t) for t in x]), point), point


def expect(function, at, want, modes=("forward", "reverse", "mixed"), dtype=float):
    """`want` is the value and then each derivative, or their number to take them from JAX."""
    if isinstance(want, int):
        orders = [function]
        for _ in range(want):
            orders.append(jax.jacfwd(orders[-1]))
        want = jax.jit(lambda x: [f(x) for f in orders], compiler_options=QUICKLY)(at)
    text, point = export_at(function, at, dtype=dtype)
    cycles = (["reverse", "forward"] if mode == "mixed" else [mode] for mode in modes)
    chains = [np.resize(cycle, len(want) - 1) for cycle in cycles]
    tolerance = np.finfo(dtype).eps ** 0.5
    for mode, got in zip(modes, run(text, point, *chains), strict=True):
        np.testing.assert_allclose(got[:, 0], want, tolerance, tolerance * 1e-3, err_msg=mode)


def expect_error(function, at, want, message, modes=("forward", "reverse")):
    """The order after those of `want` is an error at the op."""
    expect(function, at, want, modes)
    text, point = export_at(function, at)
    for mode in modes:
        with raises(CompileError, f"{__file__}:", message):
            run(text, point, [mode] * len(want))


# Each body has slope 0, so that only a rule can give a right answer.
sine = jax.custom_jvp(lambda x: jnp.sin(frozen(x)))
cosine = jax.custom_jvp(lambda x: jnp.cos(frozen(x)))
sine.defjvps(lambda t, _, x: cosine(x) * t)
cosine.defjvps(lambda t, _, x: -sine(x) * t)
SINE = [math.sin(2 + n * math.pi / 2) for n in range(11)]

exponential = jax.custom_vjp(lambda x: jnp.exp(frozen(x)))
exponential.defvjp(lambda x: (exponential(x),) * 2, lambda y, cotangent: (y * cotangent,))


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def table(n, x):
    """Its derivatives look alike up to the fifth, and each is a new function."""
    return frozen(x) * 0 + (7 if n == 5 else 1)


table.defjvp(lambda n, x, t: (table(n, *x), table(n + 1, *x) * t[0]))


def with_backward(backward):
    identity = jax.custom_vjp(lambda x: x)
    identity.defvjp(lambda x: (x, None), lambda _, cotangent: (backward(cotangent),))
    return identity


def with_slope(slope):
    identity = jax.custom_jvp(lambda x: x)
    identity.defjvps(lambda t, _, x: slope(x) * t)
    return identity


class StraightThrough(hijax.VJPHiPrimitive):
    def __init__(self, x):
        self.in_avals, self.out_aval, self.params = (jax.typeof(x),), jax.typeof(x), {}
        super().__init__()

    def expand(self, x):
        return jnp.round(x)

    def jvp(self, primals, tangents):
        return self(*primals), *tangents


def own_primitive(x):
    rounding = jax.extend.core.Primitive("rounding")
    rounding.def_abstract_eval(lambda x: x)
    mlir.register_lowering(rounding, mlir.lower_fun(jnp.round, multiple_results=False))
    ad.defjvp(rounding, lambda tangent, _: tangent)
    return rounding.bind(x)


def with_forward(forward, backward=lambda x, cotangent: cotangent, function=lambda x: x):
    custom = jax.custom_vjp(function)
    custom.defvjp(lambda x: (forward(x), x), lambda *values: (backward(*values),))
    return custom


def with_jvp(rule, function=lambda x: x):
    custom = jax.custom_jvp(function)
    custom.defjvp(lambda point, tangents: rule(*point, *tangents))
    return custom


def squared(function):
    return lambda x: function(x) ** 2


def check_linear_call():
    """Each mode has its own function, as in JAX."""
    scale = partial(linear_call, lambda r, x: r * x, lambda r, x: 3 * r * x, 2.0)
    expect(squared(scale), 1.0, [4, 8, 8], ["forward"])
    slope = jax.grad(squared(scale))
    assert (slope(1.0), jax.grad(slope)(1.0)) == (24, 24)
    expect(squared(scale), 1.0, [4, 24, 24], ["reverse"])


def prints(x):
    jax.debug.print("{}", x, ordered=True)
    jax.debug.callback(print, x)
    return with_backward(lambda cotangent: jax.debug.print("{}", cotangent) or 2 * cotangent)(x)


def sharded(x):
    mesh = jax.sharding.Mesh(np.array(jax.devices()[:1]), ("i",))
    return lax.with_sharding_constraint(x * x, jax.NamedSharding(mesh, jax.P()))


def check_foreign_ops():
    mesh = jax.sharding.Mesh(np.array(jax.devices()[:1]), ("i",))
    for primitive, function in {
        "io_callback": lambda x: io_callback(print, None, x) or x,
        "pure_callback": lambda x: jax.pure_callback(np.sin, x, x),
        "schur": lambda x: jax.scipy.linalg.schur(x[None])[0],
    }.items():
        place = f"{__file__}:{function.__code__.co_firstlineno}: {primitive} "
        with raises(ExportError, place):
            export_text(function, np.ones(1))
    total = jax.shard_map(
        lambda x: lax.psum(x, "i"), mesh=mesh, in_specs=jax.P("i"), out_specs=jax.P()
    )
    with raises(ExportError, "cannot be exported"):
        export_text(total, np.ones(1))


def batched_two_ways(x):
    reverse = with_backward(jnp.flip)
    square, weights = x * np.array([[1, 2], [3, 5]]), np.array([[1, 10], [100, 1000]])
    return ((jax.vmap(reverse)(square) + jax.vmap(reverse, 1, 1)(square)) * weights).sum()


def closes_over(x):
    scaled = jax.custom_jvp(lambda y: x * y)
    scaled.defjvps(lambda t, *_: t)
    return scaled(x)


WEIGHTS = np.array([2.0, 3.0])
weigh = with_jvp(
    lambda x, t: ((WEIGHTS * x).sum(), (WEIGHTS * t).sum()), lambda x: (WEIGHTS * frozen(x)).sum()
)


def root_by_loop(x):
    """The rule calls the function, so it holds to every order although no trial can run it."""
    root = jax.custom_jvp(
        lambda x: lax.while_loop(lambda y: abs(y * y - x) > 1e-14, lambda y: (y + x / y) / 2, x)
    )
    root.defjvps(lambda t, y, _: t / (2 * y))
    return root(x)


def cube_root(x):
    def bisect(f, _):
        def halve(step, low):
            return jnp.where(f(low + 0.5**step) < 0, low + 0.5**step, low)

        return lax.fori_loop(-2, 60, halve, 0.0)

    return lax.custom_root(lambda y: y**3 - x, 0.0, bisect, lambda g, y: y / g(1.0))


def root_by_solve(x):
    def tangent_solve(g, y):
        return jnp.linalg.solve(jax.jacobian(g)(y), y)

    exact = jnp.stack([jnp.cbrt(x), x])
    equations = lambda y: jnp.stack([y[0] ** 3 - y[1], y[1] - x])  # noqa: E731
    return lax.custom_root(equations, np.ones(2), lambda *_: frozen(exact), tangent_solve)[0]


def linear_solve(x):
    divide = lambda _, b: frozen(b / x)  # noqa: E731
    return lax.custom_linear_solve(lambda y: x * y, 1.0, divide, divide)


def gamma_quantile(a):
    """Has the sampler's value at 0.5, and moves with `a` at a constant probability."""
    x = random.gamma(KEY, 0.5)
    probability = special.gammainc(0.5, x)

    def improve(_, x):
        return x - (special.gammainc(a, x) - probability) / stats.gamma.pdf(x, a)

    return lax.fori_loop(0, 8, improve, x)


def check_gamma_sample():
    steps = np.linspace(-0.01, 0.01, 9)
    fit = np.polynomial.Polynomial.fit(steps, jax.jit(jax.vmap(gamma_quantile))(0.5 + steps), 8)
    text, point = export_at(partial(random.gamma, KEY), 0.5)
    for got in run(text, point, ["forward"] * 3, ["reverse"] * 3):
        np.testing.assert_allclose(got[:, 0], [fit.deriv(n)(0) for n in range(4)], rtol=1e-6)


def samples(a):
    return (
        random.beta(KEY, a, 2 * a)
        + random.dirichlet(KEY, a * np.array([1.0, 2]))[0]
        + random.t(KEY, a)
        + random.f(KEY, a, 2 * a)
        + random.generalized_normal(KEY, a)
    )


def check_jax_is_left_alone():
    """Neither sees the other's traces: JAX's own slope of `ldexp` at 0 is 1."""
    scale = jax.jit(lambda x: jnp.ldexp(x, 3))
    assert jax.grad(scale)(0.0) == 1
    expect(scale, 0.0, [0, 8], ["reverse"])
    assert jax.grad(scale)(0.0) == jax.grad(jnp.ldexp)(0.0, 4) == 1


def at_ties(function):
    """The share of the first of three tied elements."""
    return expect, lambda x: function(jnp.stack([x, 1.0, 1.0])), 1.0, [1, 1 / 3]


def attention(x):
    """Its softmax is in f32 whatever the input, which is too coarse for differences."""
    tokens = jnp.sin(x * np.float32([1, 2, 3, 4])).astype("f4").reshape(2, 1, 2)
    return nn.dot_product_attention(tokens, tokens, tokens).sum()


def solve(x):
    return jnp.linalg.solve(x.reshape(1, 1), jnp.ones(1))[0]


def in_scan(f):
    return lambda x: lax.scan(lambda total, _: (total + f(x) / 2, None), 0.0, length=2)[0]


RECIPROCAL = [(-1) ** n * math.factorial(n) / 2 ** (n + 1) for n in range(6)]
CUBE_ROOT = [2, 1 / 12, -1 / 144, 5 / 3456, -5 / 10368]
ZEROS = np.zeros(3, int)

CASES = {
    "arcsinh_at_zero": (expect, jnp.arcsinh, 0.0, [0, 1, 0, -1, 0, 9]),
    "bessel_at_zero": (expect, special.i1, 0.0, [0, 1 / 2, 0, 3 / 8, 0, 5 / 16]),
    "sinc_at_zero": (expect, jnp.sinc, 0.0, [1, 0, -(math.pi**2) / 3, 0, math.pi**4 / 5]),
    "solve": (expect, solve, 2.0, RECIPROCAL[:5]),
    "log_determinant": (expect, lambda x: jnp.linalg.slogdet(x * jnp.eye(4) + 0.1)[1], 2.0, 3),
    "determinant_of_zeros": (expect, lambda x: jnp.linalg.det(x * jnp.eye(4)), 0.0, [0] * 4 + [24]),
    "rules_that_call_each_other": (expect, sine, 2.0, SINE, ["forward"]),
    "rules_in_each_mode": (expect, sine, 2.0, SINE[:5]),
    "backward_that_calls_itself": (expect, exponential, 0.0, [1] * 5),
    "rule_in_scan": (expect, in_scan(sine), 2.0, SINE[:4]),
    "backward_in_scan": (expect, in_scan(exponential), 0.0, [1] * 4),
    "rule_in_jit": (expect, jax.jit(jax.checkpoint(jax.jit(sine))), 2.0, SINE[:5]),
    "rule_in_custom_vmap": (expect, jax.custom_batching.sequential_vmap(sine), 2.0, SINE[:4]),
    "rule_in_inner_gradient": (expect, jax.grad(sine), 2.0, SINE[1:5]),
    "batched_two_ways": (expect, batched_two_ways, 1.0, [2 * 5321, 3512 + 2153]),
    "closure_of_a_constant": (expect, weigh, 2.0, [10, 5]),
    "rule_of_a_loop": (expect, root_by_loop, 4.0, [2, 1 / 4, -1 / 32, 3 / 256]),
    "root": (expect, cube_root, 8.0, CUBE_ROOT),
    "root_by_solve": (expect, root_by_solve, 8.0, CUBE_ROOT[:3]),
    "linear_solve": (expect, linear_solve, 2.0, RECIPROCAL),
    "ode": (
        expect,
        lambda x: odeint(lambda y, _: -y, x, np.array([0.0, 1]), rtol=1e-12, atol=1e-12)[1],
        2.0,
        [2 / math.e, 1 / math.e],
        ["reverse"],
    ),
    "gamma_sample": (check_gamma_sample,),
    "samples": (expect, samples, 1.7, 1, ["reverse"]),
    "log_sample": (expect, lambda a: random.chisquare(KEY, a), 2.0, 3, ["mixed"]),
    "attention": (expect, attention, 0.7, 3, ["mixed"], "f4"),
    "reduce_precision": (expect, lambda x: lax.reduce_precision(x, 5, 4), 1.01, [1, 1]),
    "narrow": (expect, lambda x: nn.sigmoid(x) + special.i1(x), 0.0, [0.5, 0.75], ["mixed"], "f2"),
    "logistic_tail": (expect, lambda x: jnp.log(nn.sigmoid(x)), -60.0, [-60, 1], ["mixed"], "f4"),
    "inner_gradient_of_bessel": (expect, jax.grad(special.i1), 0.0, [1 / 2, 0, 3 / 8]),
    # Zero wins in a rule, and an argument that does not move adds nothing.
    "masked": (expect, lambda x: jnp.where(x < 1, special.erfinv(x), x), 2.0, [2, 1, 0]),
    "zero_count": (expect, lambda x: stats.poisson.logpmf(0, x), 0.0, [0, -1, 0]),
    "gamma_cdf_at_zero": (expect, lambda x: special.gammainc(2.0, x), 0.0, [0, 0, 1, -2]),
    "beta_cdf_at_one": (expect, lambda x: special.betainc(2.0, 1.0, x), 1.0, [1, 2, 2, 0]),
    # Real kinks
    "abs": (expect, jnp.abs, 0.0, [0, 0, 0]),
    "maximum": (expect, lambda x: jnp.maximum(x, 0), 0.0, [0, 0.5, 0]),
    "relu": (expect, nn.relu, 0.0, [0, 0, 0]),
    "hypot": (expect, lambda x: jnp.hypot(x, 0), 0.0, [0, 0, 0]),
    "max": at_ties(jnp.max),
    "cummax": at_ties(lambda x: lax.cummax(x)[-1]),
    "scatter_max": at_ties(lambda x: jax.ops.segment_max(x, ZEROS, 1)[0]),
    "own_primitive": (expect, lambda x: own_primitive(x) * x, 2.25, [4.5, 4.25, 2]),
    "linear_call": (check_linear_call,),
    "prints": (expect, prints, 1.0, [1, 2]),
    "foreign_ops": (check_foreign_ops,),
    "sharded": (expect, sharded, 3.0, [9, 6]),
    "own_forward": (
        expect,
        squared(
            with_forward(lambda x: jnp.cos(x - math.pi / 2), lambda x, c: jnp.cos(x) * c, jnp.sin)
        ),
        0.5,
        [math.sin(0.5) ** 2, math.sin(1), 2 * math.cos(1)],
    ),
    # Errors
    "forward_with_another_value": (
        expect_error,
        with_forward(jnp.round),
        1.3,
        [1.3],
        "another value",
    ),
    "jvp_with_another_value": (
        expect_error,
        with_jvp(lambda x, t: (jnp.round(x), t)),
        1.3,
        [1.3],
        "another value",
    ),
    "reversal": (expect_error, squared(with_backward(jnp.negative)), 1.0, [1, -2], "no second"),
    "halving": (expect_error, squared(with_jvp(lambda x, t: (x, t / 2))), 1.0, [1, 1], "no second"),
    "clipping": (
        expect_error,
        squared(with_backward(lambda cotangent: jnp.clip(cotangent, -5, 5))),
        3.0,
        [9, 5],
        "no second",
        ["reverse"],
    ),
    "hijax": (expect_error, lambda x: StraightThrough(x)(x), 2.25, [2], "hijax_primitive"),
    "endless_rules": (
        expect_error,
        partial(table, 0),
        1.0,
        [1, 1, 1, 1, 1, 7, 1],
        "table has rules that were exported to order 6",
    ),
    "rule_that_raises": (
        expect_error,
        with_slope(with_slope(lambda _: {}["slope"])),
        2.0,
        [2, 2],
        "has a rule that raised KeyError",
    ),
    "rule_with_no_lowering": (
        expect_error,
        with_slope(lambda x: lax.linalg.schur(x * jnp.eye(2))[0][0, 0]),
        2.0,
        [2],
        "cannot be exported",
    ),
    "closure": (expect_error, closes_over, 2.0, [4], "close"),
    "order_of_polygamma": (
        expect_error,
        lambda n: lax.polygamma(n, 1.0),
        1.0,
        [math.pi**2 / 6],
        "polygamma",
    ),
    "jax_is_left_alone": (check_jax_is_left_alone,),
}

if __name__ == "__main__":
    check_all(lambda check, *arguments: check(*arguments), CASES)
