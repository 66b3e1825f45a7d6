"""`torch.tensor` and its kin, which copy the values of tensors and not their derivatives."""

from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from .operands import get_tensors, is_traced
from .own_ops import detach

# Each makes a tensor of the data at this position of its arguments.
CONSTRUCTORS = {
    torch.tensor: 0,
    torch.as_tensor: 0,
    torch.asarray: 0,
    Tensor.new_tensor: 1,
    Tensor.new: 1,
}


def stack(data: Any, dtype: Any) -> Any:
    """A tensor of nested lists, in which tensors count as numbers."""
    if torch.is_tensor(data):
        return detach(data).reshape(()).to(dtype)
    if not get_tensors(data):
        return torch.tensor(data, dtype=dtype)
    return torch.stack([stack(item, dtype) for item in data])


def construct(function: Any, args: Any, kwargs: Any) -> Any:
    """A call of one of `CONSTRUCTORS` on traced tensors."""
    position = CONSTRUCTORS[function]
    data = args[position] if len(args) > position else kwargs.get("data", kwargs.get("obj"))
    if not any(map(is_traced, tree_leaves(data))):
        return function(*args, **kwargs)
    if torch.is_tensor(data) and function not in (torch.tensor, Tensor.new_tensor):
        result = function(*args, **kwargs)
        return detach(result) if kwargs.get("requires_grad") is False else result
    dtype = kwargs.get("dtype") or (
        args[0].dtype if position else torch._refs._infer_scalar_type(data)
    )
    result = detach(data).to(dtype, copy=True) if torch.is_tensor(data) else stack(data, dtype)
    return result.requires_grad_() if kwargs.get("requires_grad") else result
