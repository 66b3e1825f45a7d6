"""Ops that a graph of Dynamo's has, and an export does not."""

from functools import partial
from typing import Any

import torch
from torch._inductor import inductor_prims
from torch.nn import functional

from .registry import aten, decomposes


@decomposes(inductor_prims.fma)
def multiply_add(a: Any, b: Any, c: Any) -> Any:
    """It stands for an optimizer's `addcmul_`."""
    return a * b + c


# The kind of mask that has a row of keys for each example. The others broadcast with the scores.
BY_KEYS = 1


@decomposes(aten._native_multi_head_attention.default)
def multi_head_attention(
    query: Any,
    key: Any,
    value: Any,
    _: int,
    heads: int,
    weight: Any,
    bias: Any,
    out_weight: Any,
    out_bias: Any,
    mask: Any = None,
    gives_weights: bool = True,
    averages: bool = True,
    mask_kind: int | None = None,
) -> tuple[Any, Any]:
    """What `MultiheadAttention` calls in inference. Any element of the mask but 0 hides a key."""
    q, k, v = (
        functional.linear(*operands).unflatten(-1, (heads, -1)).transpose(1, 2)
        for operands in zip((query, key, value), weight.chunk(3), bias.chunk(3), strict=True)
    )
    scores = (q * q.size(-1) ** -0.5) @ k.mT
    if mask is not None:
        mask = mask[:, None, None] if mask_kind == BY_KEYS and mask.dim() == 2 else mask
        scores = scores.masked_fill(mask.bool(), -torch.inf)
    weights = scores.softmax(-1)
    result = functional.linear((weights @ v).transpose(1, 2).flatten(2), out_weight, out_bias)
    if not gives_weights:
        return result, query.new_empty(0)
    return result, weights.mean(1) if averages else weights


@decomposes(aten._transformer_encoder_layer_fwd.default)
def encoder_layer(x: Any, *arguments: Any) -> Any:
    """What `TransformerEncoderLayer` calls in inference."""
    attention, (is_gelu, normalizes_first, epsilon) = arguments[:6], arguments[6:9]
    norms, linears = (arguments[9:11], arguments[11:13]), (arguments[13:15], arguments[15:17])
    mask, mask_kind = (*arguments[17:], None, None)[:2]

    def attend(x: Any) -> Any:
        options = *attention, mask, False, False, mask_kind
        return multi_head_attention(x, x, x, *options)[0]

    def feed_forward(x: Any) -> Any:
        activate = functional.gelu if is_gelu else functional.relu
        return functional.linear(activate(functional.linear(x, *linears[0])), *linears[1])

    for block, norm in zip((attend, feed_forward), norms, strict=True):
        if normalizes_first:
            x = x + block(functional.layer_norm(x, x.shape[-1:], *norm, epsilon))
        else:
            x = functional.layer_norm(x + block(x), x.shape[-1:], *norm, epsilon)
    return x


def apply_to_each(name: str, *arguments: Any, **options: Any) -> list[Any]:
    """An argument that is no list is the same for each tensor."""
    count = max(len(x) for x in arguments if isinstance(x, list | tuple))
    columns = (x if isinstance(x, list | tuple) else [x] * count for x in arguments)
    function = SINGLE_FORMS.get(name) or getattr(torch, name)
    return [function(*row, **options) for row in zip(*columns, strict=True)]


# Optimizers and the clipping of gradients call these on lists, with the prefix `_foreach_`.
SINGLE_FORMS: dict[str, Any] = {
    **dict.fromkeys(("abs", "add", "clamp_max", "clamp_min", "div", "exp", "lerp", "log", "max")),
    **dict.fromkeys(("mul", "neg", "pow", "reciprocal", "rsqrt", "sign", "sqrt", "sub")),
    "addcdiv": lambda x, a, b, factor=1: x + factor * a / b,
    "addcmul": lambda x, a, b, factor=1: x + factor * a * b,
    "copy": aten.copy.default,
    "maximum": torch.clamp_min,
    "minimum": torch.clamp_max,
    "norm": lambda x, order=2, dtype=None: torch.linalg.vector_norm(x, order, dtype=dtype),
    "zero": torch.zeros_like,
}

for name in SINGLE_FORMS:
    packet = getattr(aten, f"_foreach_{name}")
    for overload in packet.overloads():
        # In these, one tensor holds a factor for each of the others.
        if not overload.endswith("out") and (name[:4], overload) != ("addc", "Tensor"):
            decomposes(getattr(packet, overload))(partial(apply_to_each, name))
