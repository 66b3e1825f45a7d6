"""diffrax, Optimistix and Lineax, whose rules raise for a tangent that they do not expect."""

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
import lineax
import numpy as np
import optimistix

import tensorad
from harness.cases import check_all, raises
from harness.models.jax.compare import check_together
from tensorad.export import export
from tensorad.jax._export import export_jaxpr, tracing

jax.config.update("jax_enable_x64", True)
RATES, START = np.array([1.1, 0.4, 0.9]), np.array([2.0, 1.0])


def predators(_, y, rates):
    return jnp.stack([rates[0] * y[0] - rates[1] * y[0] * y[1], y[0] * y[1] / 4 - rates[2] * y[1]])


def integrate(solver, **options):
    def solve(rates, start):
        return diffrax.diffeqsolve(
            *(diffrax.ODETerm(predators), solver, 0, 3, None, start, rates),
            stepsize_controller=diffrax.PIDController(rtol=1e-6, atol=1e-8),
            saveat=diffrax.SaveAt(ts=np.linspace(0, 3, 5)),
            **options,
        ).ys

    return solve


def root(p):
    def equations(y, p):
        return jnp.stack([y[0] ** 3 + y[1] - p[0], y[1] - jnp.sin(p[1] * y[0])])

    return optimistix.root_find(equations, optimistix.Newton(1e-12, 1e-12), START, p).value


def fit(data):
    def residuals(y, data):
        return y[0] * jnp.exp(-y[1] * np.arange(3)) - data

    solver = optimistix.LevenbergMarquardt(1e-12, 1e-12)
    return optimistix.least_squares(residuals, solver, START, data).value


def fixed_point(p):
    solver = optimistix.FixedPointIteration(1e-12, 1e-12)
    return optimistix.fixed_point(lambda y, p: jnp.cos(p * y), solver, START, p / 3).value


def linear_solves(a, b):
    square = lineax.MatrixLinearOperator(a.T @ a, lineax.positive_semidefinite_tag)
    return (
        lineax.linear_solve(lineax.MatrixLinearOperator(a[:3]), b[:3]).value,
        lineax.linear_solve(lineax.MatrixLinearOperator(a), b, lineax.QR()).value,
        lineax.linear_solve(square, b[:3], lineax.CG(1e-12, 1e-12)).value,
    )


def agrees(function, *arguments):
    check_together({"the solution": (function, *arguments)}, 1e-8)


def check_forward_mode():
    """JAX has none for diffrax's default adjoint."""
    text = export(lambda rates: integrate(diffrax.Bosh3())(rates, START).sum(), [RATES]).text
    gradient, jvp = (tensorad.compile(text, derive=f"mode={mode}") for mode in ("grad", "jvp"))
    np.testing.assert_allclose(jvp(RATES, RATES)[1], gradient(RATES) @ RATES, 1e-12)


def check_error_if():
    def checked(x):
        return eqx.error_if(x, x < 0, 'x is "negative" loc(here)') ** 2

    slope = tensorad.compile(export(checked, [1.0]).text, derive="mode=value_and_grad")
    assert slope(3.0) == (9, 6)
    place = f"{__file__}:{checked.__code__.co_firstlineno + 1}:"
    with raises(tensorad.ExecutionError, 'x is "negative" loc(here)', place):
        slope(-3.0)


def check_too_many_steps():
    solve = tensorad.compile(export(integrate(diffrax.Heun(), max_steps=4), [RATES, START]).text)
    with raises(tensorad.ExecutionError, "maximum number", __file__):
        solve(RATES, START)


@eqx.filter_custom_jvp
def pair(x, y):
    return jax.lax.stop_gradient((x * x, y * y))


@pair.def_jvp
def pair_jvp(point, tangents):
    moves = zip(point, tangents, strict=True)
    return pair(*point), tuple(None if t is None else 2 * x * t for x, t in moves)


@eqx.filter_custom_vjp
def scale(x, factor):
    return x * factor


scale.def_fwd(lambda _, x, factor: (scale(x, factor), None))
scale.def_bwd(lambda _, cotangent, __, x, factor: cotangent * factor)


@eqx.filter_custom_jvp
def first_only(x, y):
    return x * y


@first_only.def_jvp
def first_only_jvp(point, tangents):
    assert tangents[1] is None, "y is fixed"
    return first_only(*point), tangents[0] * point[1]


def check_other_arguments():
    """A derivative by an argument that a rule is not for is right or an error."""

    def gradient(text, wrt):
        return tensorad.compile(text, derive=f"mode=grad wrt={wrt}")(3.0, 2.0)

    def export_by_first(function):
        with tracing():
            return export_jaxpr(jax.make_jaxpr(function)(3.0, 2.0), wrt=[0])

    text = export(lambda x, y: jnp.multiply(*pair(x, y)), [3.0, 2.0]).text
    assert gradient(text, "0,1") == (24, 36)
    text = export(lambda x, y: scale(*pair(x, y)), [3.0, 2.0]).text
    assert gradient(text, 0) == 24
    with raises(tensorad.CompileError, "Unexpected tangent", __file__):
        gradient(text, 1)
    text = export(lambda point: scale(*point), [(3.0, 2.0)]).text
    assert gradient(text, 0) == 2
    with raises(tensorad.CompileError, "Unexpected tangent"):
        gradient(text, 1)
    text = export(first_only, [3.0, 2.0]).text
    assert gradient(text, 0) == 2
    with raises(tensorad.CompileError, "y is fixed"):
        gradient(text, 1)
    text = export_by_first(lambda x, y: x + pair(x, y)[1])
    assert gradient(text, 0) == 1
    with raises(tensorad.CompileError, "no rule for this operand"):
        gradient(text, 1)


CASES = {
    "tsit5": (agrees, integrate(diffrax.Tsit5()), RATES, START),
    "direct": (
        agrees,
        integrate(diffrax.Dopri5(), adjoint=diffrax.DirectAdjoint(), max_steps=256),
        *(RATES, START),
    ),
    "backsolve": (
        agrees,
        integrate(diffrax.Dopri5(), adjoint=diffrax.BacksolveAdjoint()),
        RATES,
        START,
    ),
    "kvaerno5": (agrees, integrate(diffrax.Kvaerno5()), RATES, START),
    "newton": (agrees, root, START),
    "least_squares": (agrees, fit, np.array([2.1, 1.0, 0.6])),
    "fixed_point": (agrees, fixed_point, START),
    "linear_solves": (agrees, linear_solves, (4, 3), (4,)),
    "forward_mode": (check_forward_mode,),
    "batched_root": (agrees, jax.vmap(root), np.stack([START, START + 0.2])),
    "error_if": (check_error_if,),
    "too_many_steps": (check_too_many_steps,),
    "other_arguments": (check_other_arguments,),
}

if __name__ == "__main__":
    check_all(lambda check, *arguments: check(*arguments), CASES)
