"""`torch.tensor` and its kin, which copy the values of tensors and not their derivatives."""

from typing import Any

import torch
from torch import Tensor

from .operands import get_tensors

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
        return data.detach().reshape(()).to(dtype)
    if not get_tensors(data):
        return torch.tensor(data, dtype=dtype)
    return torch.stack([stack(item, dtype) for item in data])


def construct(function: Any, args: Any, kwargs: Any) -> Any:
    """A call of one of `CONSTRUCTORS`. PyTorch would read a list's tensors as Python numbers."""
    position = CONSTRUCTORS[function]
    data = args[position] if len(args) > position else kwargs.get("data", kwargs.get("obj"))
    if torch.is_tensor(data) or not get_tensors(data):
        if function is torch.asarray and kwargs.get("requires_grad") is False:
            return function(data.detach() if torch.is_tensor(data) else data, **kwargs)
        return function(*args, **kwargs)
    dtype = kwargs.get("dtype") or (
        args[0].dtype if position else torch._refs._infer_scalar_type(data)
    )
    return stack(data, dtype).requires_grad_(bool(kwargs.get("requires_grad")))
