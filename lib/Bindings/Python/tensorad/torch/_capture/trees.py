"""The tensors in a model's inputs and results."""

import copy
import dataclasses
from collections.abc import Callable, MutableMapping
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_unflatten


def map_named(function: Callable[[str, Any], Any], name: str, tree: Any) -> Any:
    """A copy of `tree`, with `function` applied to each tensor and its name, such as `input0.ids`.

    It follows any mapping and dataclass too, since a tensor that is missed becomes a constant.
    """
    if torch.is_tensor(tree):
        return function(name, tree)
    children, structure = tree_flatten(tree, is_leaf=lambda x: x is not tree)
    if isinstance(tree, MutableMapping):
        result: Any = copy.copy(tree)
        for key, child in tree.items():
            result[key] = map_named(function, f"{name}.{key}", child)
        return result
    if dataclasses.is_dataclass(tree) and not isinstance(tree, type):
        result = copy.copy(tree)
        for field in dataclasses.fields(tree):
            child = map_named(function, f"{name}.{field.name}", getattr(tree, field.name))
            object.__setattr__(result, field.name, child)
        return result
    if structure.is_leaf():
        return tree
    keys = getattr(tree, "_fields", range(len(children)))
    mapped = [map_named(function, f"{name}.{k}", x) for k, x in zip(keys, children, strict=True)]
    return tree_unflatten(mapped, structure)


def get_named(name: str, tree: Any) -> list[tuple[str, Any]]:
    found = []

    def note(name: str, x: Any) -> Any:
        found.append((name, x))
        return x

    map_named(note, name, tree)
    return found
