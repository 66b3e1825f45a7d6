"""Carries Python objects through `jax.jit`, which takes and gives only arrays."""

from collections import deque
from collections.abc import Hashable
from functools import partial
from inspect import getattr_static
from types import FunctionType, MethodType, ModuleType
from typing import Any

import jax
import numpy as np

OPAQUE = FunctionType, ModuleType, type, jax.custom_jvp, jax.custom_vjp, type(jax.jit(abs))
"""Code, which is known by its address alone."""


def is_array(x: Any) -> bool:
    """Not one of strings, objects or dates."""
    if isinstance(x, np.ndarray | np.generic):
        return x.dtype.kind not in "SUTOMm"
    return isinstance(x, (jax.Array, jax.Ref))


def take_apart(x: Any) -> tuple[Hashable, list[Any]]:
    """What tells `x` from others of its type, and the objects in it that may change."""
    if isinstance(x, float | complex | np.generic):
        return repr(x), []  # `0.0 == -0.0`
    if isinstance(x, OPAQUE) or is_array(x):
        return id(x), []
    if isinstance(x, np.ndarray):
        return x.dtype, [x.tolist()]
    if isinstance(x, MethodType):
        return None, [x.__func__, x.__self__]
    if isinstance(x, partial):
        return None, [x.func, x.args, x.keywords]
    if isinstance(x, dict):
        return None, [*x, *x.values()]
    if isinstance(x, list | tuple | set | frozenset | deque | bytearray):
        return None, list(x)
    state = object.__getstate__(x)
    if getattr_static(type(x), "__hash__") is object.__hash__:
        return id(x), [state]
    try:
        hash(x)
    except TypeError:
        return None if state else id(x), [state]
    return x, []


class Static:
    """A tree without leaves. It equals another if their objects had the same contents.

    Most objects are hashed by their address, so JAX alone would miss a change to an attribute.
    """

    def __init__(self, value: Any) -> None:
        self.value = value
        # Holding the parts keeps their addresses from being used again.
        self.parts, key = [value], list[Hashable]()
        positions: dict[int, int] = {}
        for x in self.parts:
            if id(x) in positions:
                key.append(positions[id(x)])
                continue
            label, inner = take_apart(x)
            if inner:
                positions[id(x)] = len(key)
            key.append((type(x), label, len(inner)))
            self.parts += inner
        self.key = tuple(key)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and self.key == other.key


jax.tree_util.register_static(Static)


def wrap_objects(tree: Any) -> Any:
    """For results, so no tracer may hide in an object."""

    def wrap(x: Any) -> Any:
        if is_array(x):
            return x
        static = Static(x)
        if any(isinstance(part, jax.core.Tracer) for part in static.parts):
            raise TypeError(
                f"a {type(x).__name__} that holds arrays must be registered as a pytree"
            )
        return static

    return jax.tree.map(wrap, tree)


def unwrap_objects(tree: Any) -> Any:
    def is_static(x: Any) -> bool:
        return isinstance(x, Static)

    return jax.tree.map(lambda x: x.value if is_static(x) else x, tree, is_leaf=is_static)
