"""Decompositions that no sample of OpInfo reaches, against eager PyTorch."""

import sys
from functools import partial

import torch
import torch.nn.functional as F
from opinfo.verdicts import Verdict

from harness.torch_ops.samples import check, make_sample

IMAGE = (1, 2, 7, 5)
IDS = torch.tensor([3, 0, 3, 1, 2])
# Equal labels in a row, an empty target, and one that is too long for its input.
TARGETS = torch.tensor([[1, 1, 2], [2, 0, 0], [1, 2, 1], [2, 2, 2]])
INPUT_LENGTHS, TARGET_LENGTHS = [6, 4, 3, 4], [3, 0, 2, 3]


def layer(module):
    """Its parameters become arguments."""
    names, parameters = zip(*module.named_parameters(), strict=True)

    def call(x, *values):
        return torch.func.functional_call(module, dict(zip(names, values, strict=True)), (x,))

    return call, (3, 2, 3), *parameters


def ctc(x, targets, input_lengths, target_lengths):
    return F.ctc_loss(x.log_softmax(2), targets, input_lengths, target_lengths, 0, "none", True)


def windows(x):
    makers = torch.bartlett_window, torch.blackman_window, torch.hamming_window, torch.kaiser_window
    sizes = [(1, True), (4, True), (5, False)]
    return [x * make(*size, dtype=x.dtype) for make in makers for size in sizes]


def attend(*operands):
    """A view needs the kernel's strides. The mask hides the whole of one row."""
    *heads, bias = operands
    query, key, value = (x.transpose(1, 2) for x in heads)
    mask = torch.where(torch.arange(3)[:, None] == 1, -torch.inf, bias.detach())
    result = F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True)
    return result.transpose(1, 2).view(1, 3, -1)


def attend_with_gradient(*heads):
    result = F.scaled_dot_product_attention(*heads, is_causal=True, enable_gqa=True)
    return torch.autograd.grad(result.square().sum(), heads)


def get_cases():
    resize = partial(F.interpolate, antialias=True, mode="bicubic")
    joined = torch.cat([row[:length] for row, length in zip(TARGETS, TARGET_LENGTHS, strict=True)])
    lengths = map(torch.tensor, (INPUT_LENGTHS, TARGET_LENGTHS))
    return {
        "attention": (attend, (1, 3, 4, 2), (1, 5, 2, 2), (1, 5, 2, 2), (3, 5)),
        "attention_gradient": (attend_with_gradient, (1, 4, 3, 2), (1, 2, 3, 2), (1, 2, 3, 2)),
        "bicubic_smaller": (partial(resize, size=(3, 2)), IMAGE),
        "bicubic_larger": (partial(resize, scale_factor=(1.7, 1)), IMAGE),
        "conv_tbc": (partial(torch.conv_tbc, pad=1), (5, 2, 3), (2, 3, 4), (4,)),
        "copies": (lambda x: (torch.select_copy(x, 0, 1), torch.split_copy(x, 2, 1)), (2, 3)),
        "ctc_padded": (ctc, (6, 4, 3), TARGETS, INPUT_LENGTHS, TARGET_LENGTHS),
        "ctc_joined": (ctc, (6, 4, 3), joined, *lengths),
        "equal_points": (lambda x: torch.cdist(x, x) + F.pdist(x[[0, 0]]), (3, 2)),
        "fold": (partial(F.fold, output_size=4, kernel_size=2, padding=1, stride=2), (1, 8, 9)),
        "gru": layer(torch.nn.GRU(3, 2, bidirectional=True).double()),
        "lanczos": (partial(resize, size=(4, 8), mode="lanczos"), IMAGE),
        "lstm": layer(torch.nn.LSTM(3, 4, proj_size=2).double()),
        "max_norm": (lambda x, ids: F.embedding(ids, x * 1, max_norm=1.5), (4, 3), IDS),
        "rnn": layer(torch.nn.RNN(3, 2, nonlinearity="relu").double()),
        "windows": (windows, ()),
    }


def get_float32_cases():
    """PyTorch has a fused kernel for these."""
    return {
        "fused_lstm": layer(torch.nn.LSTM(3, 2, 2, batch_first=True, bidirectional=True)),
        "fused_lstm_without_bias": layer(torch.nn.LSTM(3, 2, bias=False)),
    }


def main(chosen):
    torch.manual_seed(0)
    faults = []
    for dtype, cases in (torch.float64, get_cases()), (torch.float32, get_float32_cases()):
        names = [name for name in cases if name in chosen or not chosen]
        samples = [make_sample(i, *cases[name], dtype=dtype) for i, name in enumerate(names)]
        findings = zip(names, check(samples) if samples else [], strict=True)
        faults += [
            f"{name}: {found}" for name, found in findings if found.verdict != Verdict.AGREES
        ]
    sys.exit("\n".join(faults) or None)
