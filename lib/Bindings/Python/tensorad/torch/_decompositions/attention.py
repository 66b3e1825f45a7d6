"""The fused kernel of `scaled_dot_product_attention`."""

import math
from typing import Any

import torch

from .registry import aten, decomposes, detach


class Attention:
    """Its tensors have at least 32 bits, and as many heads as the query."""

    def __init__(self, operands: Any, is_causal: bool, mask: Any, scale: float | None) -> None:
        heads, width = operands[0].size(1), operands[0].size(3)
        wide = (x.to(torch.promote_types(x.dtype, torch.float32)) for x in operands)
        query, self.key, self.value = (
            x if x.size(1) == heads else x.repeat_interleave(heads // x.size(1), 1) for x in wide
        )
        self.scale = 1 / torch.sym_sqrt(width) if scale is None else scale
        self.query = query * self.scale
        scores = self.query @ self.key.mT
        if is_causal:
            is_future = torch.arange(scores.size(3)) > torch.arange(scores.size(2)).unsqueeze(1)
            scores = torch.where(is_future, -math.inf, scores)
        self.scores = scores if mask is None else scores + mask
        # Only a mask can hide a whole row.
        self.weights = (torch.softmax if mask is None else aten._safe_softmax)(self.scores, -1)


def with_heads_inside(x: Any) -> Any:
    return x.transpose(1, 2).contiguous().transpose(1, 2)


@decomposes(aten._scaled_dot_product_flash_attention_for_cpu.default)
def attend(
    query: Any,
    key: Any,
    value: Any,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    attn_mask: Any = None,
    scale: float | None = None,
) -> Any:
    """It has the kernel's strides, on which a later `view` may rely."""
    if dropout_p:
        return NotImplemented
    attention = Attention((query, key, value), is_causal, attn_mask, scale)
    totals = detach(attention.scores).logsumexp(-1)
    result = aten.copy(torch.empty_like(query), attention.weights @ attention.value)
    return result, with_heads_inside(torch.where(totals == -math.inf, 0, totals))


@decomposes(aten._scaled_dot_product_flash_attention_for_cpu_backward.default)
def attend_backward(
    cotangent: Any, *arguments: Any, attn_mask: Any = None, scale: float | None = None
) -> tuple[Any, ...]:
    """For a model that calls autograd itself."""
    *operands, _, _, _, is_causal = arguments
    attention = Attention(operands, is_causal, attn_mask, scale)
    weights, cotangent = attention.weights, cotangent.to(attention.weights.dtype)
    by_weights = cotangent @ attention.value.mT
    by_scores = weights * (by_weights - (by_weights * weights).sum(-1, keepdim=True))
    gradients = (
        by_scores @ attention.key * attention.scale,
        by_scores.mT @ attention.query,
        weights.mT @ cotangent,
    )
    return tuple(
        with_heads_inside(gradient.unflatten(1, (x.size(1), -1)).sum(2).to(x.dtype))
        for x, gradient in zip(operands, gradients, strict=True)
    )
