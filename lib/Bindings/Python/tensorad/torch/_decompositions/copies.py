"""Copies of views, for which PyTorch has no decomposition."""

from functools import partial
from typing import Any

import torch
from torch.utils._pytree import tree_map

from .registry import aten, decomposes

VIEWS = {
    aten._conj_copy.default: aten._conj.default,
    aten._neg_view_copy.default: aten._neg_view.default,
    aten.select_copy.int: aten.select.int,
    aten.slice_copy.Tensor: aten.slice.Tensor,
    aten.split_copy.Tensor: aten.split.Tensor,
}


def copy_view(view: Any, *arguments: Any) -> Any:
    return tree_map(lambda x: x.clone(memory_format=torch.contiguous_format), view(*arguments))


for op, view in VIEWS.items():
    decomposes(op)(partial(copy_view, view))
