"""Random ops that take tensors, in terms of draws that take only sizes.

Each makes the draws of PyTorch's kernel for the CPU, so that the same generator gives its result.
"""

from typing import Any

import torch

from .registry import aten, decomposes, detach


@decomposes(aten.native_dropout.default)
def dropout(x: Any, p: float, train: bool | None) -> tuple[Any, Any]:
    if train is False or p == 0:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)
    if p == 1:
        return x * 0, torch.zeros_like(x, dtype=torch.bool)
    mask = aten.bernoulli.p(torch.empty_like(x, dtype=torch.bool), 1 - p)
    return x * (mask.to(x.dtype) / (1 - p)), mask


@decomposes(aten.bernoulli.Tensor)
def bernoulli_like(x: Any, p: Any, *, generator: Any = None) -> Any:
    aten._assert_async.msg(((p >= 0) & (p <= 1)).all(), "a probability is not in [0, 1]")
    dtype = torch.promote_types(p.dtype, torch.float32)
    uniform = aten.rand.generator(x.shape, generator=generator, dtype=dtype, device=x.device)
    return (uniform < p).to(x.dtype)


@decomposes(aten.bernoulli.default)
def bernoulli(p: Any, *, generator: Any = None) -> Any:
    return bernoulli_like(p, p, generator=generator)


@decomposes(aten.normal.Tensor_Tensor, aten.normal.Tensor_float, aten.normal.float_Tensor)
def normal(mean: Any, std: Any = 1.0, *, generator: Any = None) -> Any:
    """Its derivative is 0, unlike that of `Normal.rsample`."""
    tensors = torch.broadcast_tensors(*filter(torch.is_tensor, (mean, std)))
    like = tensors[0].new_empty(tensors[0].shape)
    if not torch.is_tensor(std):
        return aten.normal_functional(like, 0, std, generator=generator) + detach(mean)
    aten._assert_async.msg((std >= 0).all(), "a standard deviation is negative")
    return detach(aten.normal_functional(like, 0, 1, generator=generator) * std + mean).to(
        like.dtype
    )


@decomposes(aten.multinomial.default)
def multinomial(
    weights: Any, count: int, replacement: bool = False, *, generator: Any = None
) -> Any:
    weights = detach(weights)
    is_valid = ((weights >= 0) & (weights < torch.inf)).all() & (weights.sum(-1) > 0).all()
    aten._assert_async.msg(is_valid, "weights must be finite, not negative, and not all 0")
    if replacement and count != 1:
        sums = weights.cumsum(-1)
        shape, device = (*weights.shape[:-1], count), weights.device
        uniform = aten.rand.generator(
            shape, generator=generator, dtype=torch.float64, device=device
        )
        return torch.searchsorted((sums / sums[..., -1:]).double(), uniform)
    # The first of independent exponential clocks to ring does so in proportion to its rate.
    speeds = weights / aten.exponential(torch.empty_like(weights), generator=generator)
    return speeds.argmax(-1, keepdim=True) if count == 1 else speeds.topk(count).indices


@decomposes(getattr(aten.random, "from"))
def random_from(x: Any, low: int, high: int | None, *, generator: Any = None) -> Any:
    """A graph cannot hold this op, since it would write a keyword of Python's as its name."""
    if high is None:
        raise NotImplementedError("random_ with a lower bound needs an upper one")
    return aten.randint_like.low_generator_dtype(x, low, high, generator=generator)
