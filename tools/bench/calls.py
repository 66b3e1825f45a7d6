"""Times a call from Python of a function that does next to nothing."""

import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from case import time_in_turn
from report import Table, format_time

SINE = """func.func @main(%x: f32) -> f32 {
  %y = math.sin %x : f32
  return %y : f32
}"""
CALLS = 10_000


def time_call(function: Callable[[Any], Any], argument: Any) -> float:
    return timeit.timeit(partial(function, argument), number=CALLS) / CALLS


def measure_calls() -> None:
    import jax

    import tensorad

    ours = tensorad.compile(SINE, derive="mode=value_and_grad")
    theirs = jax.jit(jax.value_and_grad(jax.numpy.sin))
    table = Table("A scalar value and gradient, from Python", "Argument", "TensorAD", "jax.jit")
    for name, argument in {"A float": 0.5, "An array": np.array(0.5, np.float32)}.items():
        np.testing.assert_allclose(ours(argument), theirs(argument), rtol=1e-6)
        functions = {"tensorad": ours, "jax": theirs}
        seconds = time_in_turn({k: partial(time_call, f, argument) for k, f in functions.items()})
        table.add(name, *map(format_time, seconds.values()))
