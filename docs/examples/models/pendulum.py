"""How far a damped pendulum ends from a target, as a JAX function of its length and damping."""

from typing import Any

import jax
import jax.numpy as jnp


def miss(parameters: Any, target: Any) -> Any:
    length, damping = parameters

    def step(_: int, state: tuple[Any, Any]) -> tuple[Any, Any]:
        angle, speed = state
        speed -= 0.01 * (9.81 / length * jnp.sin(angle) + damping * speed)
        return angle + 0.01 * speed, speed

    angle, _ = jax.lax.fori_loop(0, 200, step, (1.0, 0.0))
    return (angle - target) ** 2


def example() -> tuple[Any, tuple[Any, ...]]:
    return miss, (jnp.array([1.0, 0.2]), 0.5)
