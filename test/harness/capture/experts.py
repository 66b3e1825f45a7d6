"""Mixtures of experts, whose sizes depend on the data."""

import torch
import torch.nn.functional as F
from torch import nn

from tensorad.export import export

from .checks import assert_close, run


class Mixture(nn.Module):
    def __init__(self, dispatch):
        super().__init__()
        self.dispatch, self.gate = dispatch, nn.Linear(4, 3)
        self.experts = nn.ModuleList(
            nn.Sequential(nn.Linear(4, 5), nn.GELU(), nn.Linear(5, 4)) for _ in range(3)
        )

    def forward(self, x):
        weights, chosen = self.gate(x).softmax(-1).topk(2)
        return self.dispatch(self.experts, x, weights, chosen).sin().sum()


def by_indices(experts, x, weights, chosen):
    y, masks = torch.zeros_like(x), F.one_hot(chosen, len(experts)).permute(2, 1, 0)
    for expert, mask in zip(experts, masks, strict=True):
        rank, token = torch.where(mask)
        y.index_add_(0, token, expert(x[None, token].reshape(-1, 4)) * weights[token, rank, None])
    return y


def by_masks(experts, x, weights, chosen):
    y = torch.zeros_like(x)
    for i, expert in enumerate(experts):
        for rank in range(2):
            mask = chosen[:, rank] == i
            y[mask] += weights[mask, rank].unsqueeze(1) * expert(x[mask])
    return y


def by_sorting(experts, x, weights, chosen):
    order = chosen.flatten().argsort()
    counts = chosen.flatten().bincount(minlength=len(experts))
    parts = x[order // 2].split([counts[i].item() for i in range(len(experts))])
    y = torch.cat([expert(part) for expert, part in zip(experts, parts, strict=True)])
    return torch.zeros_like(x).index_add(0, order // 2, y * weights.flatten()[order, None])


def skipping(experts, x, weights, chosen):
    y = torch.zeros_like(x)
    for i, expert in enumerate(experts):
        token, rank = torch.where(chosen == i)
        if token.numel() == 0:
            continue
        y[token] += weights[token, rank, None] * expert(x[token])
    return y


def skipping_masks(experts, x, weights, chosen):
    y = torch.zeros_like(x)
    for i, expert in enumerate(experts):
        mask = (chosen == i).any(-1)
        if mask.any():
            output = expert(x[mask])
            output *= (weights * (chosen == i)).sum(-1, keepdim=True)[mask]
            y[mask] += output
    return y


def skipping_by_counts(experts, x, weights, chosen):
    y, counts = torch.zeros_like(x), chosen.flatten().bincount(minlength=len(experts)).tolist()
    for i, expert in enumerate(experts):
        if not counts[i]:
            continue
        token, rank = torch.where(chosen == i)
        y.index_add_(0, token, weights[token, rank, None] * expert(x[token]))
    return y


def skipping_by_length(experts, x, weights, chosen):
    y = torch.zeros_like(x)
    for i, expert in enumerate(experts):
        token, rank = torch.where(chosen == i)
        if len(token) > 0:
            y[token] += weights[token, rank, None] * expert(x[token])
    return y


def compare(model, example, batches, dynamic_batch=False):
    program, parameters = (
        export(model, (example,), dynamic_batch=dynamic_batch),
        list(model.parameters()),
    )
    for x in batches:
        loss = model(x)
        gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
        got = run(program, f"mode=value_and_grad {program.wrt}", *parameters, *model.buffers(), x)
        assert_close(got, [loss, *gradients])


def check(dispatch, dynamic_batch=False):
    """In the last batch, an expert gets no token."""
    torch.manual_seed(0)
    example = torch.randn(3 if dynamic_batch else 7, 4)
    compare(Mixture(dispatch), example, [torch.randn(7, 4), torch.ones(7, 4)], dynamic_batch)


def test_indices():
    check(by_indices)
    check(by_indices, dynamic_batch=True)


def test_masks():
    check(by_masks)


def test_sorting():
    check(by_sorting)


def test_skipping():
    for dispatch in skipping, skipping_masks, skipping_by_counts, skipping_by_length:
        check(dispatch)
    check(skipping_masks, dynamic_batch=True)


def by_groups(experts, x, weights, chosen):
    order, matrices = chosen.flatten().argsort(), torch.stack([e[0].weight[:4] for e in experts])
    ends = F.one_hot(chosen.flatten(), len(experts)).sum(0).cumsum(0, dtype=torch.int32)
    if torch.compiler.is_compiling():
        y = torch._grouped_mm(x[order // 2], matrices, offs=ends)
    else:
        y = (x[order // 2, None] @ matrices[chosen.flatten()[order]])[:, 0]
    return torch.zeros_like(x).index_add(0, order // 2, y * weights.flatten()[order, None])


def test_groups():
    check(by_groups)
