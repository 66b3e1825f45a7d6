"""`jax.grad` takes any arguments beside those that it differentiates, and `jax.jit` only arrays."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import partial
from typing import Any

import jax
import numpy as np

from ._static import Static, is_array


class Kind(IntEnum):
    """Of a leaf. Those up to some kind are static, and the rest are traced."""

    OBJECT = 0
    INTEGER = 1
    FLOAT = 2
    ARRAY = 3


def classify(leaf: Any, is_differentiated: bool) -> Kind:
    if is_differentiated:
        return (
            Kind.ARRAY if is_array(leaf) or isinstance(leaf, int | float | complex) else Kind.OBJECT
        )
    if isinstance(leaf, np.integer | np.bool_) or (type(leaf) is int and abs(leaf) < 2**31):
        return Kind.INTEGER
    if isinstance(leaf, np.inexact) or type(leaf) in (float, complex):
        return Kind.FLOAT
    return Kind.ARRAY if is_array(leaf) else Kind.OBJECT


class NeedsValuesError(Exception):
    """Tracing has failed, maybe since numbers were traced."""


def jit_with_any_arguments(
    function: Callable[..., Any], traced_positions: Sequence[int]
) -> Callable[..., Any]:
    """A leaf that is no array or number is static, and so is a `bool` outside `traced_positions`.

    Numbers are traced, so that a new value compiles nothing. If `function` cannot be traced that
    way, as when one is the length of a loop, the integers are static too, and then the floats.
    """

    @partial(jax.jit, static_argnums=(0, 1))
    def run(tree: Any, may_retry: bool, *leaves: Any) -> Any:
        args, kwargs = tree.unflatten(x.value if isinstance(x, Static) else x for x in leaves)
        try:
            return function(*args, **kwargs)
        except Exception as error:
            # JAX and NumPy raise errors of many kinds where they need a concrete number.
            if may_retry:
                raise NeedsValuesError from error
            raise

    last_static: dict[Hashable, Kind] = {}

    def find_kinds(args: Sequence[Any], kwargs: Any) -> list[Kind]:
        kinds = []
        for i, x in enumerate([*args, kwargs]):
            is_traced = i < len(args) and not {i, i - len(args)}.isdisjoint(traced_positions)
            kinds += [classify(leaf, is_traced) for leaf in jax.tree.leaves(x)]
        return kinds

    def call(*args: Any, **kwargs: Any) -> Any:
        leaves, tree = jax.tree.flatten((args, kwargs))
        if all(is_array(leaf) and not isinstance(leaf, np.generic) for leaf in leaves):
            return run(tree, False, *leaves)

        kinds = find_kinds(args, kwargs)
        key = tree, tuple(kinds)

        def run_with(last: Kind, may_retry: bool) -> Any:
            pairs = zip(leaves, kinds, strict=True)
            result = run(tree, may_retry, *(Static(x) if kind <= last else x for x, kind in pairs))
            last_static[key] = last
            return result

        first = last_static.get(key, Kind.OBJECT)
        *tries, final = first, *sorted({kind for kind in kinds if first < kind < Kind.ARRAY})
        for kind in tries:
            with suppress(NeedsValuesError):
                return run_with(kind, may_retry=True)
        return run_with(final, may_retry=False)

    return call
