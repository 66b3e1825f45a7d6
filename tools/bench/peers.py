"""Runs one workload in JAX or PyTorch, in a process of its own.

    peers.py PEER WORKLOAD RESULTS.npz

Prints the median and the first call's time as JSON, and saves the results.
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from workloads import WORKLOADS, Array, Data, Random, Workload

Function = Callable[..., Any]
State = tuple[Array, ...]


def median_seconds(call: Callable[[], object], budget: float = 0.6) -> float:
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while len(times) < 5 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


class Peer:
    """The `xp` of a model. What is not defined here comes from the peer's library."""

    library: Any
    transforms: Any

    def __getattr__(self, name: str) -> Any:
        return getattr(self.library, name)

    def tangent(self, function: Function, x: Array, along: Array) -> Array:
        return self.transforms.jvp(function, (x,), (along,))[1]

    def derive(self, workload: Workload) -> Function:
        def model(*inputs: Array) -> Array:
            return workload.model(self, *inputs)

        grad = self.transforms.grad
        if workload.derivative == "hvp":
            return lambda x, along: (self.tangent(grad(model), x, along),)
        if workload.derivative == "second":
            return lambda x: (grad(grad(model))(x),)
        derivative: Function = grad(model, tuple(range(workload.parameters)))
        return derivative


class Jax(Peer):
    def __init__(self) -> None:
        import jax

        jax.config.update("jax_enable_x64", True)
        self.library, self.transforms, self.lax = jax.numpy, jax, jax.lax
        self.constant, self.wait = jax.numpy.asarray, jax.block_until_ready
        self.relu, self.gelu = jax.nn.relu, jax.nn.gelu
        self.softmax, self.logsumexp = jax.nn.softmax, jax.nn.logsumexp

    def pick(self, x: Array, labels: Array) -> Array:
        return self.library.take_along_axis(x, labels[:, None], 1)[:, 0]

    def convolve(self, x: Array, kernel: Array) -> Array:
        layout = ("NHWC", "HWIO", "NHWC")
        return self.lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=layout)

    def max_pool(self, x: Array) -> Array:
        window = (1, 2, 2, 1)
        return self.lax.reduce_window(x, -np.inf, self.lax.max, window, window, "VALID")

    def fold(self, step: Function, state: State, xs: Array) -> Any:
        xs, length = (None, xs) if isinstance(xs, int) else (xs, None)
        return self.lax.scan(lambda s, x: (step(s, x), None), state, xs, length)[0]

    def prepare(self, workload: Workload) -> Function:
        compiled: Function = self.transforms.jit(self.derive(workload))
        return compiled


class Torch(Peer):
    def __init__(self, compiles: bool) -> None:
        import torch

        torch.set_num_threads(len(os.sched_getaffinity(0)))
        self.library, self.transforms, self.layers = torch, torch.func, torch.nn.functional
        self.constant, self.wait = torch.from_numpy, lambda results: results
        self.compile: Function = torch.compile if compiles else lambda function: function

    def gelu(self, x: Array) -> Array:
        return self.layers.gelu(x, approximate="tanh")

    def pick(self, x: Array, labels: Array) -> Array:
        return x.gather(1, labels[:, None])[:, 0]

    # The permutations only rename axes: the images stay channels-last.
    def convolve(self, x: Array, kernel: Array) -> Array:
        y = self.layers.conv2d(x.permute(0, 3, 1, 2), kernel.permute(3, 2, 0, 1), padding=1)
        return y.permute(0, 2, 3, 1)

    def max_pool(self, x: Array) -> Array:
        return self.layers.max_pool2d(x.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)

    def fold(self, step: Function, state: State, xs: Array) -> State:
        for x in range(xs) if isinstance(xs, int) else xs:
            state = step(state, x)
        return state

    def prepare(self, workload: Workload) -> Function:
        if workload.derivative != "grad" or workload.has_inner_derivatives:
            compiled: Function = self.compile(self.derive(workload))
            return compiled
        # For a plain gradient, the tape is faster than `torch.func`.
        model = self.compile(lambda *inputs: workload.model(self, *inputs))

        def backward(*inputs: Array) -> Any:
            parameters = [x.requires_grad_() for x in inputs[: workload.parameters]]
            return self.library.autograd.grad(model(*inputs), parameters)

        return backward


def measure(call: Callable[[], Any], to_numpy: Callable[[Any], Data], path: str) -> None:
    start = time.perf_counter()
    results = call()
    first = time.perf_counter() - start
    np.savez(path, *map(to_numpy, results))
    print(json.dumps({"seconds": median_seconds(call), "first_call": first}))


def main() -> None:
    peer, name, path = sys.argv[1:]
    xp = Jax() if peer == "jax" else Torch(compiles=peer == "inductor")
    function = xp.prepare(WORKLOADS[name])
    inputs = [xp.constant(data) for data in WORKLOADS[name].inputs(Random())]
    measure(
        lambda: xp.wait(function(*inputs)),
        lambda x: np.array(x if peer == "jax" else x.detach().numpy()),
        path,
    )


if __name__ == "__main__":
    main()
