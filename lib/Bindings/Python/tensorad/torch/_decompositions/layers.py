"""Normalization, and other layers."""

from typing import Any

import torch
from torch._decomp import decomposition_table

from .registry import aten, decomposes

NORMS = (
    aten._batch_norm_no_update.default,
    aten._batch_norm_with_update_functional.default,
    aten._native_batch_norm_legit.default,
    aten._native_batch_norm_legit.no_stats,
    aten._native_batch_norm_legit_functional.default,
    aten._native_batch_norm_legit_no_training.default,
    aten.native_batch_norm.default,
    aten.native_layer_norm.default,
)
# The statistics keep their derivatives, which those of the backward ops need.
for op in NORMS:
    decomposes(op)(decomposition_table[op])


@decomposes(aten._grouped_mm.default)
def grouped_mm(
    x: Any, weights: Any, offs: Any = None, bias: Any = None, out_dtype: Any = None
) -> Any:
    if x.dim() != 2 or weights.dim() != 3 or bias is not None:
        return NotImplemented
    return torch.ops.tensorad.grouped_mm(x, weights, offs).to(out_dtype or x.dtype)


@decomposes(aten.embedding_renorm.default)
def embedding_renorm(table: Any, ids: Any, max_norm: float, p: float) -> Any:
    rows = table[ids.flatten()]
    norms = torch.linalg.vector_norm(rows, p, 1, keepdim=True)
    scaled = torch.where(norms > max_norm, rows * (max_norm / (norms + 1e-7)), rows)
    return table.index_put((ids.flatten(),), scaled)


@decomposes(aten.conv_tbc.default)
def conv_tbc(x: Any, weight: Any, bias: Any, padding: int = 0) -> Any:
    """A convolution whose dimensions are time, batch and channel."""
    result = torch.conv1d(x.permute(1, 2, 0), weight.permute(2, 1, 0), bias, padding=padding)
    return result.permute(2, 0, 1).contiguous()
