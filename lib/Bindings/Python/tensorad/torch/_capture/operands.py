"""What a `TorchFunctionMode` needs to know of a call."""

import inspect
import re
from collections.abc import Callable
from typing import Any

import torch
from torch._subclasses import FakeTensor
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

DIFFERENTIATING = (torch.autograd.grad, torch.autograd.backward, torch.Tensor.backward)


def is_traced(x: Any) -> bool:
    return isinstance(x, FakeTensor)


def unbatch(x: Any) -> Any:
    """What `vmap` holds behind `x`, which is `x` itself outside of it."""
    functorch = torch._C._functorch
    return unbatch(functorch.get_unwrapped(x)) if functorch.is_batchedtensor(x) else x


def get_version(x: Any) -> int:
    return 0 if x.is_inference() else int(x._version)


def get_tensors(tree: Any) -> list[Any]:
    return [x for x in tree_leaves(tree) if torch.is_tensor(x)]


def map_tensors(function: Callable[[Any], Any], tree: Any) -> Any:
    """A tree in which nothing changes is returned as it is."""
    leaves, structure = tree_flatten(tree, is_leaf=lambda x: isinstance(x, torch.Size))
    mapped = [function(x) if torch.is_tensor(x) else x for x in leaves]
    is_same = all(a is b for a, b in zip(leaves, mapped, strict=True))
    return tree if is_same else tree_unflatten(mapped, structure)


def get_uncounted_writes(name: str, args: Any) -> list[Any]:
    """The operands that an op writes, though it may leave their versions as they were."""
    if name.startswith("_foreach_") and name.endswith("_"):
        return list(args[0])
    is_training = len(args) > 5 and args[5] is True
    return (
        get_tensors(args[3:5]) if re.search("(batch|instance)_norm", name) and is_training else []
    )


def assigns_data(function: Any, args: Any) -> bool:
    """Whether it gives the first argument the storage of the second."""
    is_set = function is torch.Tensor.set_ and len(args) == 2 and torch.is_tensor(args[1])
    return is_set or bool(function == torch.Tensor.data.__set__)


def is_functional(function: Any) -> bool:
    """Whether it is Python code of `torch.nn.functional`, some of which detaches or writes."""
    return inspect.isfunction(function) and function.__module__ == "torch.nn.functional"
