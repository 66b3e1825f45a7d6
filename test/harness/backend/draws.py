"""Random ops give eager's numbers, and leave the generator as eager does."""

import torch
from torch import nn
from torch.nn import functional

from .scenarios import as_in_eager, get_gradients, leaf, main


@as_in_eager
def dropout(compile):
    model = nn.Sequential(nn.Linear(4, 8), nn.Dropout(0.3, inplace=True), nn.Linear(8, 2))
    forward = compile(model)
    results = [forward(torch.randn(size, 4)) for size in (5, 5, 7, 3)]
    torch.cat(results).square().sum().backward()
    return results, get_gradients(model)


@as_in_eager
def other_dropouts(compile):
    @compile
    def function(x):
        return (
            functional.dropout(x.transpose(1, 3), 0.4),
            functional.dropout(x, 1.0),
            functional.dropout2d(x, 0.5),
            functional.alpha_dropout(x, 0.2, training=True),
            functional.scaled_dot_product_attention(x, x, x, dropout_p=0.3),
        )

    x = leaf(2, 3, 4, 5)
    results = function(x)
    sum(y.square().sum() for y in results).backward()
    return results, x.grad


@as_in_eager
def draws_of_given_sizes(compile):
    @compile
    def function(x):
        torch.rand(3)
        return (
            torch.rand(x.size(0) + 1, 2) * 2,
            torch.randn(20, dtype=torch.float32).double() + 1,
            torch.randint(3, 9, (x.size(0),)) + 1,
            x[torch.randperm(x.size(0))],
            torch.normal(1.0, 2.0, (3,)).exp(),
            torch.rand_like(x.t()) * x.t(),
            torch.randn_like(x[:, ::2]) + 1,
            torch.randint_like(x, 5) * x,
        )

    return [function(leaf(rows, 8)) for rows in (4, 6)]


@as_in_eager
def draws_in_place(compile):
    @compile
    def function(x, state):
        state.uniform_(-1, 2)
        part = x.detach() * 2
        part[:, ::2].normal_(1, 3)
        return part, [
            torch.empty_like(x).bernoulli_(0.3),
            torch.empty_like(x).bernoulli_(x.detach().sigmoid()),
            torch.empty_like(x.t()).exponential_(2),
            torch.empty_like(x).cauchy_(),
            torch.empty_like(x).log_normal_(),
            torch.empty_like(x).geometric_(0.3),
            torch.empty_like(x).random_(2, 7),
        ]

    state = torch.zeros(5)
    return function(leaf(6, 8), state), state


@as_in_eager
def draws_with_parameters(compile):
    @compile
    def function(x):
        weights = x.softmax(-1)
        floats = (
            torch.bernoulli(weights.t()).t(),
            torch.normal(x, weights),
            torch.normal(x, 2.0),
            torch.normal(1.0, weights),
            functional.gumbel_softmax(x, hard=True),
            torch.distributions.Normal(x, weights, validate_args=False).rsample(),
        )
        picks = [torch.multinomial(weights, *options) for options in ((1,), (4,), (9, True))]
        return floats, picks

    x = leaf(5, 7)
    results = function(x)
    sum((y * x).sum() for y in results[0]).backward()
    return results, x.grad


if __name__ == "__main__":
    main()
