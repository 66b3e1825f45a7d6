"""The benchmark's models, each written once for every peer.

A model takes `xp`, which holds the few calls in which the peers differ, and then
its inputs. Arrays also have NumPy's operators and a few of its methods.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = Any
"""An array of whichever peer is running."""
Data = NDArray[Any]
BAGS, WIDTH, RATE = 512, 64, 0.125


class Random:
    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)

    def single(self, *shape: int) -> Data:
        return self.double(*shape).astype(np.float32)

    def double(self, *shape: int) -> Data:
        return self.rng.standard_normal(shape)

    def weights(self, *shape: int) -> Data:
        """Scaled so that a layer keeps the variance of its input."""
        return self.single(*shape) / np.float32(np.prod(shape[:-1]) ** 0.5)

    def layer(self, *shape: int) -> list[Data]:
        return [self.weights(*shape), self.single(shape[-1])]

    def labels(self, count: int) -> Data:
        return self.rng.integers(0, 10, count)


@dataclass(frozen=True)
class Workload:
    model: Callable[..., Array]
    inputs: Callable[[Random], list[Data]]
    parameters: int = 1
    """The derivative is with respect to this many inputs, from the first."""
    derivative: Literal["grad", "hvp", "second", "update"] = "grad"
    """For `hvp`, the last input is the direction, and the model does not get it.
    An `update` is a step of gradient descent, in place."""
    has_inner_derivatives: bool = False
    open_size: int | None = None
    """The size that the variant with dynamic shapes learns only at run time."""
    exports: bool = True
    """Whether the model is also timed as JAX exports it."""


def cross_entropy(xp: Any, logits: Array, labels: Array) -> Array:
    return (xp.logsumexp(logits, 1) - xp.pick(logits, labels)).mean()


def mlp(xp: Any, *inputs: Array) -> Array:
    w1, b1, w2, b2, w3, b3, x, labels = inputs
    hidden = xp.relu(xp.relu(x @ w1 + b1) @ w2 + b2)
    return cross_entropy(xp, hidden @ w3 + b3, labels)


def cnn(xp: Any, *inputs: Array) -> Array:
    k1, b1, k2, b2, k3, b3, w, b, x, labels = inputs
    x = xp.max_pool(xp.relu(xp.convolve(x, k1) + b1))
    x = xp.max_pool(xp.relu(xp.convolve(x, k2) + b2))
    x = xp.relu(xp.convolve(x, k3) + b3)
    return cross_entropy(xp, x.mean((1, 2)) @ w + b, labels)


def normalize(xp: Any, x: Array) -> Array:
    centred = x - x.mean(-1)[..., None]
    return centred / xp.sqrt((centred * centred).mean(-1)[..., None] + 1e-5)


def transformer(xp: Any, *inputs: Array) -> Array:
    project, merge, widen, narrow, x = inputs
    batch, length, width = x.shape
    projected = (normalize(xp, x) @ project).reshape(batch, length, 3, 4, 32)
    q, k, v = (projected[:, :, part].swapaxes(1, 2) for part in range(3))
    attended = xp.softmax(q @ k.swapaxes(2, 3) * 32**-0.5, -1) @ v
    x = x + attended.swapaxes(1, 2).reshape(batch, length, width) @ merge
    x = x + xp.gelu(normalize(xp, x) @ widen) @ narrow
    return (x * x).mean()


def embedding(xp: Any, table: Array, ids: Array, target: Array) -> Array:
    return ((xp.embedding(table, ids).mean(1) - target) ** 2).sum()


def lse(xp: Any, x: Array) -> Array:
    largest = x.max()
    return largest + xp.log(xp.exp(x - largest).sum())


def gmm(xp: Any, *inputs: Array) -> Array:
    weights, means, log_diagonals, lower, x = inputs
    centred = x[None] - means[:, None]
    scaled = centred * xp.exp(log_diagonals)[:, None]
    z = scaled + centred @ xp.tril(lower, -1).swapaxes(1, 2)
    densities = (weights + log_diagonals.sum(1))[:, None] - 0.5 * (z * z).sum(2)
    return xp.logsumexp(densities, 0).sum() - x.shape[0] * xp.logsumexp(weights, 0)


def pendulums(xp: Any, start: Array, stiffness: Array) -> Array:
    def step(state: tuple[Array, ...], _: None) -> tuple[Array, ...]:
        angle, speed = state
        speed = speed - 0.01 * (stiffness * xp.sin(angle) + 0.1 * speed)
        return angle + 0.01 * speed, speed

    angle, speed = xp.fold(step, (start, start * 0), 1000)
    return (angle * angle + speed * speed).sum()


def rnn(xp: Any, read: Array, recur: Array, bias: Array, xs: Array) -> Array:
    def step(state: tuple[Array, ...], x: Array) -> tuple[Array, ...]:
        return (xp.tanh(x @ read + state[0] @ recur + bias),)

    (hidden,) = xp.fold(step, (xp.constant(np.zeros((8, 64), np.float32)),), xs)
    return (hidden * hidden).sum()


def pinn(xp: Any, *inputs: Array) -> Array:
    w1, b1, w2, b2, w3, points = inputs

    def field(at: Array) -> Array:
        return xp.tanh(xp.tanh(at @ w1 + b1) @ w2 + b2) @ w3

    def curvature(axis: int) -> Array:
        along = xp.zeros_like(points) + xp.constant(np.eye(2, dtype=np.float32)[axis])
        return xp.tangent(lambda at: xp.tangent(field, at, along), points, along)

    return ((curvature(0) + curvature(1) - xp.sin(points[:, :1])) ** 2).mean()


def rosenbrock(xp: Any, x: Array) -> Array:
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def scalar(xp: Any, x: Array) -> Array:
    return xp.sin(x) * x**3


def chain(xp: Any, x: Array, operations: int) -> Array:
    """A long program in which no two steps are alike, so that each is compiled."""
    rng = np.random.default_rng(0)
    for _ in range(operations // 10):
        y = xp.tanh(x * rng.random() + rng.random()) * x
        x = y - y.sum(1)[:, None] * (rng.random() / 64) + x * 0.5
    return x.sum()


def embedding_inputs(r: Random) -> list[Data]:
    table = r.rng.standard_normal((10**6, WIDTH), np.float32)
    return [table, r.rng.integers(0, 10**6, (BAGS, 8)), r.single(BAGS, WIDTH)]


def rnn_inputs(r: Random) -> list[Data]:
    return [r.weights(32, 64), *r.layer(64, 64), r.single(100, 8, 32)]


def pendulums_inputs(r: Random) -> list[Data]:
    return [r.double(32), r.double(32) ** 2 + 0.5]


def pinn_inputs(r: Random) -> list[Data]:
    return [*r.layer(2, 32), *r.layer(32, 32), r.weights(32, 1), r.single(2048, 2)]


def mlp_inputs(r: Random) -> list[Data]:
    layers = [*r.layer(784, 256), *r.layer(256, 128), *r.layer(128, 10)]
    return [*layers, r.single(128, 784), r.labels(128)]


def cnn_inputs(r: Random) -> list[Data]:
    filters = [*r.layer(3, 3, 3, 32), *r.layer(3, 3, 32, 64), *r.layer(3, 3, 64, 64)]
    return [*filters, *r.layer(64, 10), r.single(32, 32, 32, 3), r.labels(32)]


def transformer_inputs(r: Random) -> list[Data]:
    shapes = [(128, 384), (128, 128), (128, 512), (512, 128)]
    return [*(r.weights(*shape) for shape in shapes), r.single(8, 64, 128)]


def gmm_inputs(r: Random) -> list[Data]:
    factors = [0.1 * r.double(25, 20), 0.1 * r.double(25, 20, 20)]
    return [r.double(25), r.double(25, 20), *factors, r.double(1000, 20)]


WORKLOADS = {
    "mlp": Workload(mlp, mlp_inputs, 6, open_size=128),
    "cnn": Workload(cnn, cnn_inputs, 8, open_size=32),
    "transformer": Workload(transformer, transformer_inputs, 4, open_size=64),
    "embedding": Workload(embedding, embedding_inputs, 1, "update", open_size=BAGS, exports=False),
    "lse": Workload(lse, lambda r: [r.double(1_280_000)], open_size=1_280_000),
    "gmm": Workload(gmm, gmm_inputs, 4, open_size=1000),
    "pendulums": Workload(pendulums, pendulums_inputs, open_size=32, exports=False),
    "rnn": Workload(rnn, rnn_inputs, 3, open_size=100, exports=False),
    "pinn": Workload(pinn, pinn_inputs, 5, has_inner_derivatives=True, open_size=2048),
    "hvp": Workload(
        rosenbrock, lambda r: [r.double(200_000), r.double(200_000)], 1, "hvp", open_size=200_000
    ),
    "scalar": Workload(scalar, lambda _: [np.array(0.7)], 1, "second"),
}
