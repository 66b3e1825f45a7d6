"""JAX models with what the benchmark's lack. Each gives a loss and its inputs, parameters first."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from workloads import Array, Random

Example = tuple[Any, tuple[Any, ...]]
CHANNELS_LAST = {
    3: ("NWC", "WIO", "NWC"),
    4: ("NHWC", "HWIO", "NHWC"),
    5: ("NDHWC", "DHWIO", "NDHWC"),
}


def convolve(x: Array, kernel: Array, stride: int = 1, padding: Any = "SAME", **more: Any) -> Array:
    strides, layout = (stride,) * (x.ndim - 2), CHANNELS_LAST[x.ndim]
    y = lax.conv_general_dilated(x, kernel, strides, padding, dimension_numbers=layout, **more)
    return jnp.tanh(y)


def strided() -> Example:
    """Convolutions with a stride of 2: windows that overlap, single pixels, and patches."""

    def loss(parameters: list[Array]) -> Array:
        x, first, second, third = parameters
        x = convolve(convolve(x, first, 2, "VALID"), second, 2)
        return (convolve(x, third, 2, "VALID") ** 2).sum()

    r = Random()
    kernels = [r.weights(3, 3, 3, 8), r.weights(1, 1, 8, 8), r.weights(2, 2, 8, 4)]
    return loss, ([r.single(2, 10, 10, 3), *kernels],)


def separable() -> Example:
    """Depthwise, dilated, grouped and transposed convolutions, and poolings that overlap."""

    def loss(parameters: list[Array]) -> Array:
        x, depthwise, dilated, grouped, transposed = parameters
        x = convolve(x, depthwise, 2, feature_group_count=4)
        x = convolve(x, dilated, rhs_dilation=(2, 2))
        x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")
        x = convolve(x, grouped, feature_group_count=2)
        x = convolve(x, transposed, padding=((2, 1), (2, 1)), lhs_dilation=(2, 2))
        x = lax.reduce_window(x, 0.0, lax.add, (1, 3, 3, 1), (1, 2, 2, 1), "VALID") / 9
        return (x**2).sum()

    r = Random()
    shapes = [(3, 3, 1, 4), (3, 3, 4, 8), (3, 3, 4, 6), (3, 3, 6, 2)]
    return loss, ([r.single(2, 16, 16, 4), *(r.weights(*shape) for shape in shapes)],)


def signal() -> Example:
    """Convolutions in one dimension, with a long stride and with a dilation."""

    def loss(parameters: list[Array]) -> Array:
        x, frames, causal = parameters
        x = convolve(x, frames, 20, "VALID")
        return (convolve(x, causal, padding=((4, 0),), rhs_dilation=(4,)) ** 2).sum()

    r = Random()
    return loss, ([r.single(2, 400, 2), r.weights(50, 2, 8), r.weights(2, 8, 4)],)


def volume() -> Example:
    """A convolution in three dimensions, with a stride."""

    def loss(parameters: list[Array]) -> Array:
        x, kernel = parameters
        return (convolve(x, kernel, 2) ** 2).sum()

    r = Random()
    return loss, ([r.single(2, 7, 8, 9, 2), r.weights(3, 3, 3, 2, 4)],)


def lstm() -> Example:
    """A scan over embedded tokens that keeps each step's output."""

    def loss(parameters: list[Array], tokens: Array) -> Array:
        table, weights = parameters

        def step(state: tuple[Array, Array], x: Array) -> tuple[tuple[Array, Array], Array]:
            hidden, cell = state
            *gates, update = jnp.split(jnp.concatenate([x, hidden], 1) @ weights, 4, 1)
            write, keep, show = map(jax.nn.sigmoid, gates)
            cell = keep * cell + write * jnp.tanh(update)
            hidden = show * jnp.tanh(cell)
            return (hidden, cell), hidden

        _, outputs = lax.scan(step, (jnp.zeros((4, 8)),) * 2, table[tokens[:-1]])
        scores = jax.nn.log_softmax(outputs @ table.T)
        return -jnp.take_along_axis(scores, tokens[1:, :, None], 2).mean()

    r = Random()
    return loss, ([r.single(10, 8), r.weights(16, 32)], r.labels(48).reshape(12, 4))


def solver() -> Example:
    """A `while` loop that iterates to a fixed point."""

    def loss(parameters: list[Array]) -> Array:
        weights, x = parameters

        def step(state: tuple[Array, Array]) -> tuple[Array, Array]:
            z = jnp.tanh(0.3 * state[0] @ weights + x)
            return z, jnp.abs(z - state[0]).max()

        z, _ = lax.while_loop(lambda state: state[1] > 1e-3, step, (x, jnp.float32(1)))
        return (z**2).sum()

    r = Random()
    return loss, ([r.weights(16, 16), r.single(4, 16)],)


def experts() -> Example:
    """Branches on values, in a loop."""

    def loss(parameters: list[Array], xs: Array) -> Array:
        first, second = parameters

        def step(h: Array, x: Array) -> tuple[Array, None]:
            h = lax.cond(x.sum() > 0, lambda: jnp.tanh(h @ first + x), lambda: jnp.sin(h @ second))
            return lax.switch(x.argmax() % 3, [jnp.cos, jnp.negative, lambda h: h * h], h), None

        return (lax.scan(step, xs[0], xs)[0] ** 2).sum()

    r = Random()
    return loss, ([r.weights(8, 8), r.weights(8, 8)], r.single(6, 4, 8))
