"""Derivatives inside a function, which the compiler takes."""

from collections.abc import Callable, Sequence

from .builder import emit, join, join_types, op
from .values import Value


def vjp(function: Callable[..., Value], primals: Sequence[Value], seed: Value) -> list[Value]:
    """The product of `seed` and the Jacobian. `function` must take no derivative itself."""
    watched = [op(f"tad.watch {x} level 1 : {x.type}", x.type) for x in primals]
    y = function(*watched)
    text = f"tad.backward {y} seeds {seed} wrt {join(watched)} level 1"
    return emit(f"{text} : {y.type} -> {join_types(watched)}", *(x.type for x in watched))
