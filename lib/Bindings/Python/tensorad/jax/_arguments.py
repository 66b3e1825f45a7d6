"""`jax.grad` takes any arguments beside those that it differentiates, and `jax.jit` only arrays."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import jax
import numpy as np

ARRAYS = jax.Array, np.ndarray, np.generic
NUMBERS = int, float, complex

Statics = tuple[tuple[int, type, Hashable], ...]
"""For each leaf that is not traced: its position, its type since `1 == 1.0`, and itself."""


class NeedsValuesError(Exception):
    """Tracing has failed, maybe since Python numbers were traced."""


def jit_with_any_arguments(
    function: Callable[..., Any], traced_positions: Sequence[int]
) -> Callable[..., Any]:
    """Outside `traced_positions`, a leaf that is no array or number is static, and so is a `bool`.

    Numbers are traced, so that a new value compiles nothing. If `function` cannot be traced that
    way, as when one is the length of a loop, they are static too.
    """

    @partial(jax.jit, static_argnums=(0, 1, 2))
    def run(tree: Any, statics: Statics, may_retry: bool, *dynamic: Any) -> Any:
        leaves = list(dynamic)
        for position, _, leaf in statics:
            leaves.insert(position, leaf)
        args, kwargs = tree.unflatten(leaves)
        try:
            return function(*args, **kwargs)
        except Exception as error:
            # JAX and NumPy raise errors of many kinds where they need a concrete number.
            if may_retry:
                raise NeedsValuesError from error
            raise

    need_values: set[Hashable] = set()

    def find_optional(args: Sequence[Any], kwargs: Any) -> list[bool]:
        """For each leaf, whether it may be static."""
        marks = []
        for i, x in enumerate([*args, kwargs]):
            is_traced = i < len(args) and not {i, i - len(args)}.isdisjoint(traced_positions)
            marks += [not (is_traced or isinstance(leaf, ARRAYS)) for leaf in jax.tree.leaves(x)]
        return marks

    def call(*args: Any, **kwargs: Any) -> Any:
        leaves, tree = jax.tree.flatten((args, kwargs))
        if all(isinstance(leaf, ARRAYS) for leaf in leaves):
            return run(tree, (), False, *leaves)

        def run_with(is_static: list[bool], may_retry: bool) -> Any:
            statics = tuple((i, type(x), x) for i, x in enumerate(leaves) if is_static[i])
            dynamic = [x for i, x in enumerate(leaves) if not is_static[i]]
            return run(tree, statics, may_retry, *dynamic)

        optional = find_optional(args, kwargs)
        required = [
            mark and type(x) not in NUMBERS for mark, x in zip(optional, leaves, strict=True)
        ]
        key = tree, tuple(map(type, leaves))
        if required != optional and key not in need_values:
            with suppress(NeedsValuesError):
                return run_with(required, may_retry=True)
        result = run_with(optional, may_retry=False)
        need_values.add(key)
        return result

    return call
