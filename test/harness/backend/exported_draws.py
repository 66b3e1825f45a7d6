"""An export draws from the distributions that PyTorch does, and anew in each call."""

import warnings

import numpy as np
import torch
from torch.nn import functional

import tensorad
from tensorad.export import export

COUNT = 20000
# Each takes a vector of ones.
SAMPLERS = {
    "rand": lambda x: torch.rand(COUNT),
    "rand_like": lambda x: torch.rand_like(x.view(100, -1)).t(),
    "rand_bf16": lambda x: torch.rand_like(x, dtype=torch.bfloat16),
    "randn": lambda x: torch.randn(COUNT, dtype=torch.float64),
    "randn_like": torch.randn_like,
    "randn_complex": lambda x: torch.randn_like(x, dtype=torch.complex64).imag,
    "randint": lambda x: torch.randint(7, (COUNT,)),
    "randint_low": lambda x: torch.randint(-3, 4, (COUNT,)),
    "randint_like": lambda x: torch.randint_like(x, 2, 5),
    "randperm": lambda x: (torch.randperm(COUNT) - torch.arange(COUNT)).abs(),
    "random": lambda x: x.to(torch.uint8).random_(),
    "random_from": lambda x: x.clone().random_(-2, 3),
    "uniform": lambda x: x.clone().uniform_(-2, 5),
    "normal": lambda x: x.clone().normal_(3, 2),
    "normal_of_size": lambda x: torch.normal(1.0, 0.5, (COUNT,)),
    "normal_of_tensors": lambda x: torch.normal(x, 3 * x),
    "exponential": lambda x: x.clone().exponential_(3),
    "log_normal": lambda x: x.clone().log_normal_(),
    "cauchy": lambda x: x.clone().cauchy_(1, 2),
    "geometric": lambda x: x.clone().geometric_(0.3),
    "bernoulli": lambda x: torch.bernoulli(0.2 * x),
    "dropout": lambda x: functional.dropout(x, 0.75),
    "rrelu": lambda x: functional.rrelu(-x, training=True),
    "multinomial": lambda x: torch.multinomial(x[:, None] * torch.arange(4), 2)[:, 1],
    "multinomial_again": lambda x: torch.multinomial(x[:4].cumsum(0), COUNT, True),
}


class Draws(torch.nn.Module):
    def forward(self, x):
        return [sample(x).flatten().double() for sample in SAMPLERS.values()]


def get_distance(a, b):
    """The statistic of Kolmogorov and Smirnov."""
    points = np.concatenate([a, b])
    ranks = (np.searchsorted(np.sort(x), points, side="right") for x in (a, b))
    return np.abs(np.subtract(*ranks)).max() / COUNT


torch.set_num_threads(1)
torch.manual_seed(0)
ones = torch.ones(COUNT)
with warnings.catch_warnings(record=True) as caught:
    program = export(Draws(), (ones,))
    function = tensorad.compile(program.text, threads=1)
assert any("draws random numbers" in str(warning.message) for warning in caught)

first, second = function(ones), function(ones)
for name, a, b, want in zip(SAMPLERS, first, second, Draws()(ones), strict=True):
    assert get_distance(a, want.numpy()) < 0.02, name
    assert not np.array_equal(a, b), name
ranks = np.argsort(np.argsort([first[0], np.roll(first[0], 1), second[0], *first[1:5]]))
assert np.abs(np.corrcoef(ranks) - np.eye(len(ranks))).max() < 0.03
