"""Fused kernels of PyTorch's layers."""

import math
from functools import partial
from typing import Any

import torch
from torch._decomp import decomposition_table

from .registry import aten, decomposes, detach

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


def normalize(op: Any, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
    """The statistics that follow the first result have no derivative in PyTorch."""
    result, *statistics = decomposition_table[op](*args, **kwargs)
    return result, *map(detach, statistics)


for op in NORMS:
    decomposes(op)(partial(normalize, op))


@decomposes(aten._scaled_dot_product_flash_attention_for_cpu.default)
def attention(
    query: Any,
    key: Any,
    value: Any,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    attn_mask: Any = None,
    scale: float | None = None,
) -> Any:
    """PyTorch's decomposition has other strides than the kernel, and another second result."""
    if dropout_p:
        return NotImplemented
    q, k, v = (x.to(torch.promote_types(x.dtype, torch.float32)) for x in (query, key, value))
    if q.size(1) != k.size(1):
        k, v = (x.repeat_interleave(q.size(1) // x.size(1), 1) for x in (k, v))
    scores = (q * (1 / math.sqrt(q.size(-1)) if scale is None else scale)) @ k.mT
    if is_causal:
        is_future = torch.arange(k.size(2)) > torch.arange(q.size(2)).unsqueeze(1)
        scores = torch.where(is_future, -math.inf, scores)
    if attn_mask is None:
        weights = scores.softmax(-1)
    else:
        scores = scores + attn_mask
        weights = aten._safe_softmax(scores, -1)
    totals = detach(scores).logsumexp(-1)
    totals = torch.where(totals == -math.inf, 0, totals)
    result = aten.copy(torch.empty_like(query), weights @ v)
    return result, totals.transpose(1, 2).contiguous().transpose(1, 2)


@decomposes(aten.mkldnn_rnn_layer.default)
def lstm_layer(
    x: Any, w_x: Any, w_h: Any, b_x: Any, b_h: Any, h: Any, c: Any, reverse: bool, *options: Any
) -> tuple[Any, ...]:
    """What `lstm` calls in `float32`. Time is the first dimension, and is unrolled."""
    has_biases = options[4]
    steps = (x @ w_x.mT + (b_x + b_h) if has_biases else x @ w_x.mT).unbind(0)
    shape, direction = h.shape, -1 if reverse else 1
    h, c = (state.reshape(state.shape[-2:]) for state in (h, c))
    outputs = []
    for step in steps[::direction]:
        admit, keep, candidate, emit = (step + h @ w_h.mT).chunk(4, -1)
        c = keep.sigmoid() * c + admit.sigmoid() * candidate.tanh()
        h = emit.sigmoid() * c.tanh()
        outputs.append(h)
    workspace = x.new_zeros(0, dtype=torch.uint8)
    return torch.stack(outputs[::direction]), h.reshape(shape), c.reshape(shape), workspace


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
