"""Gradients where differences tell nothing: at kinks, at infinities, and with constants."""

from math import inf, log

import torch
import torch.nn.functional as F

from harness.models.compare import compare

torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)
TIE, SHARED, FIRST = [4, -1, 4], [0.5, 0, 0.5], [1, 0, 0]

# A function, a point, and the gradient of the sum of its results there.
CASES = [
    (torch.abs, [0, -2], [0, -1]),
    (F.relu, [0, 2], [0, 1]),
    (lambda x: x.clamp(0, 1), [0, 0.5, 1, 2], [0, 1, 0, 0]),
    (F.leaky_relu, [0, 2], [0.01, 1]),
    (F.selu, [0], [1.7580993408473766]),
    (lambda x: torch.maximum(x[0], x[2]), TIE, SHARED),
    (lambda x: torch.minimum(x, torch.tensor(4)), TIE, [0.5, 1, 0.5]),
    (torch.max, TIE, SHARED),
    (torch.amax, TIE, SHARED),
    (lambda x: x.max(0).values, TIE, FIRST),
    (lambda x: (-x).min(0).values.neg(), TIE, FIRST),
    (lambda x: F.max_pool1d(x[None, None], 3), TIE, FIRST),
    (lambda x: F.adaptive_max_pool1d(x[None, None], 1), TIE, FIRST),
    (lambda x: x.norm(inf), TIE, SHARED),
    (lambda x: x.norm() + x.norm(1) + x.norm(3), [0, 0], [0, 0]),
    (lambda x: torch.hypot(*x) + torch.atan2(*x), [0, 0], [0, 0]),
    (lambda x: torch.hypot(*x) / 1e300, [3e300, 4e300], [6e-301, 8e-301]),
    (lambda x: x[0] ** x[1], [0, 2], [0, 0]),
    (lambda x: torch.xlogy(*x), [0, 0], [0, 0]),
    (lambda x: torch.xlogy(torch.tensor(0.5), x), [2], [0.25]),
    (lambda x: torch.xlogy(x, 2), [0], [log(2)]),
    (lambda x: x * (torch.full((1,), 2) > 0.5), [0], [1]),
    (lambda x: x * (x.float() == 0.1), [0.1], [1]),
    (lambda x: torch.logaddexp(x, torch.tensor(-inf)), [0], [1]),
    (lambda x: torch.cat([x - inf, x]).logcumsumexp(0)[-1], [0, 0], [0.5, 0.5]),
    (lambda x: F.logsigmoid(x), [-1000, 1000], [1, 0]),
    (lambda x: x[0].softmax(0) * x, [2], [1]),
    (lambda x: x * F.elu(torch.tensor(2.0)) * torch.hypot(*torch.tensor([3.0, 4.0])), [0], [10]),
]


class Sum(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.points = torch.nn.ParameterList(
            torch.tensor(x, dtype=torch.float64) for _, x, _ in CASES
        )

    def forward(self):
        return sum(f(x).sum() for (f, _, _), x in zip(CASES, self.points, strict=True))


def main():
    from export import export

    compare(export(Sum(), ()), [Sum()().detach(), *(gradient for _, _, gradient in CASES)], 1e-12)


main()
