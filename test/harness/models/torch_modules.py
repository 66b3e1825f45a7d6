"""PyTorch modules, each with its inputs."""

from math import factorial

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn, randn

import tensorad
from harness.cases import check_all
from tensorad.export import export

torch.manual_seed(0)
torch.set_num_threads(1)
ids = torch.tensor([3, 0, 3, 1])


class Function(nn.Module):
    def __init__(self, function, *shapes):
        super().__init__()
        self.function, self.arguments = function, nn.ParameterList(map(randn, shapes))

    def forward(self):
        return self.function(*self.arguments)


class Loss(nn.Module):
    def __init__(self, module):
        super().__init__()
        self.module = module

    def forward(self, *inputs):
        y = self.module(*inputs)
        y = (y[0] if isinstance(y, tuple) else y).float().flatten()
        return torch.sin(y + torch.arange(y.numel())).sum()


class Logistic(nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(3, 1))

    def forward(self, x, labels):
        x.data[:, 1:].clamp_(-1, 1)
        return F.binary_cross_entropy_with_logits(F.normalize(x) @ self.weights, labels)


class Reversed(torch.autograd.Function):
    forward = staticmethod(lambda _, x: x.clone())
    backward = staticmethod(lambda _, cotangent: -cotangent)


def detached(x):
    with torch.no_grad():
        twice = 2 * x
    return x * (twice + x.detach() + x.data)


def scatters(x, y):
    return (
        x.index_add(1, ids, y)
        .scatter_add(1, ids.expand(3, 4), y)
        .index_put((ids[1::2],), x[1:] ** 2)
    )


images = nn.Sequential(
    nn.Conv2d(4, 6, 3, stride=2, padding=1, groups=2, bias=False),
    nn.BatchNorm2d(6),
    nn.Conv2d(6, 6, 3, padding=2, dilation=2, groups=6),
    nn.MaxPool2d(2, ceil_mode=True),
    nn.ConvTranspose2d(6, 2, 3, stride=2),
    nn.AvgPool2d(3, 2, 1),
    nn.Upsample(scale_factor=2, mode="bilinear"),
)
CASES = {
    "attention": (nn.TransformerEncoderLayer(8, 2, 16, dropout=0.0), randn(5, 2, 8)),
    "lstm": (nn.LSTM(3, 4, bidirectional=True), randn(4, 2, 3)),
    "images": (images, randn(2, 4, 9, 9)),
    "padding_idx": (nn.Embedding(5, 4, padding_idx=0), ids),
    "sorts": (Function(lambda x: x.sort(1)[0] + x.topk(1, 0)[0], (3, 6)),),
    "cumulative": (Function(lambda x: x.cumsum(0) + x.cumprod(1) + x.logcumsumexp(1), (3, 6)),),
    "gathers": (Function(lambda x: x[ids] + x.gather(1, ids[:, None]), (4, 6)),),
    "scatters": (Function(scatters, (3, 5), (3, 4)),),
    "determinants": (Function(lambda x: (x / 2).det() + x.slogdet()[1], (2, 3, 7, 7)),),
    "custom_function": (Function(Reversed.apply, (3,)),),
    "detached": (Function(detached, (4,)),),
    "detached_in_f16": (Function(lambda x: torch.maximum(x, x.detach().flip(0)), (4,)).half(),),
    "smooth_in_bf16": (Function(lambda x: F.elu(x) + F.logsigmoid(x) * x.norm(), (4,)).bfloat16(),),
    "spectral_norm": (nn.utils.parametrizations.spectral_norm(nn.Linear(4, 3)), randn(2, 4)),
    "bf16": (nn.Linear(8, 4).bfloat16(), randn(3, 8).bfloat16()),
    "f16": (nn.Linear(8, 4).half(), randn(3, 8).half()),
}


def compare_with_autograd(program, loss, inputs):
    value = loss(*inputs)
    gradients = torch.autograd.grad(value, list(loss.parameters()))
    is_narrow = gradients[0].element_size() == 2
    step = tensorad.compile(program.text, f"mode=value_and_grad {program.wrt}", threads=1)
    arguments = [
        torch.tensor(x, dtype=getattr(torch, type.dtype))
        for x, type in zip(program.arguments.values(), step.arguments, strict=True)
    ]
    got, *rest = step.call(arguments, torch.from_dlpack)
    for x, right in zip([got, *rest[-len(gradients) :]], [value, *gradients], strict=True):
        tolerance = (5e-2 if is_narrow else 2e-4) * max(right.abs().max().item(), 1)
        torch.testing.assert_close(x, right, rtol=0, atol=tolerance)


class Determinant(nn.Module):
    def forward(self, t, a, direction):
        return (a + t * direction).det().sum()


def check_determinants():
    """Matrices of 5 rows and of rank 0, 1 and 5 have the fourth derivative of their polynomials."""
    a = torch.stack([torch.zeros(5, 5), torch.ones(5, 5), randn(5, 5)]).double()
    inputs = torch.tensor(0.0).double(), a, randn(3, 5, 5).double()
    program = export(Determinant(), inputs, dynamic_batch=True)
    points = np.linspace(-1, 1, 6)
    polynomial = np.polyfit(points, [Determinant()(t, *inputs[1:]) for t in points], 5)
    got = tensorad.compile(program.text, ["wrt=0"] * 4, threads=1)(*program.arguments.values())
    np.testing.assert_allclose(float(got), polynomial[1] * factorial(4), rtol=1e-9)

    sizes = [export(Function(torch.det, (n, n)), ()).text.count("\n") for n in (8, 32)]
    assert sizes[0] == sizes[1]


def check(module, *inputs):
    compare_with_autograd(export(Loss(module), inputs), Loss(module), inputs)


def main():
    check_all(check, CASES)
    check_determinants()

    lazy = nn.Sequential(nn.LazyLinear(3), nn.LazyBatchNorm1d(), nn.LazyLinear(2))
    loss, inputs = Loss(lazy), (randn(5, 4),)
    program = export(loss, inputs)
    assert lazy[0].in_features == 4 and lazy[1].num_batches_tracked == 0
    compare_with_autograd(program, loss, inputs)

    loss = Loss(nn.Sequential(nn.Conv2d(2, 3, 3), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(12, 4)))
    program = export(loss, (randn(3, 2, 6, 6),), dynamic_batch=True)
    larger = randn(5, 2, 6, 6)
    program.arguments["input0"] = larger.numpy()
    compare_with_autograd(program, loss, (larger,))

    # Logistic regression starts from zero weights, where every logit is 0.
    regression, examples = Logistic(), (randn(8, 3), randn(8, 1).sign().relu())
    program = export(regression, [x[:4] for x in examples], dynamic_batch=True)
    program.arguments |= {f"input{i}": x.numpy().copy() for i, x in enumerate(examples)}
    compare_with_autograd(program, regression, examples)


if __name__ == "__main__":
    main()
