"""Fits the rates of a predator-prey model, through an adaptive solve by diffrax."""

import diffrax
import jax
import jax.numpy as jnp
from scipy.optimize import minimize

import tensorad.jax

jax.config.update("jax_enable_x64", True)


def solve(rates: jax.Array) -> jax.Array:
    def change(_: jax.Array, y: jax.Array, rates: jax.Array) -> jax.Array:
        return y * jnp.stack([rates[0] - rates[1] * y[1], rates[2] * y[0] - rates[3]])

    solution = diffrax.diffeqsolve(
        *(diffrax.ODETerm(change), diffrax.Tsit5(), 0.0, 5.0, 0.1, jnp.array([2.0, 1.0]), rates),
        saveat=diffrax.SaveAt(ts=jnp.linspace(0, 5, 20)),
        stepsize_controller=diffrax.PIDController(rtol=1e-7, atol=1e-7),
    )
    return jnp.asarray(solution.ys)


observed = solve(jnp.array([1.1, 0.6, 0.4, 0.9]))


def loss(rates: jax.Array) -> jax.Array:
    return ((solve(rates) - observed) ** 2).mean()


step = tensorad.jax.value_and_grad(loss)  # In place of jax.value_and_grad
fit = minimize(step, [1.0, 0.5, 0.5, 1.0], jac=True, method="BFGS")
print("rates", fit.x.round(3))
