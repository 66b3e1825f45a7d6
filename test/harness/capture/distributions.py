"""`torch.distributions`."""

import warnings

import torch
from torch import distributions as D

from tensorad.export import export

from .checks import W, X, check, run


def test_densities():
    def function(w, x):
        scale, positive, counts = w.exp(), x.exp(), (3 * x).abs().round()
        return [
            # An older PyTorch validates with an `if`, which no trace can follow.
            D.Normal(w, scale, validate_args=torch.__version__ >= "2.16").log_prob(x),
            D.StudentT(scale + 1, w, scale).log_prob(x),
            D.Laplace(w, scale).cdf(x),
            D.Gamma(scale, 2.0).log_prob(positive),
            D.Beta(scale, scale.flip(0)).log_prob(x.sigmoid()),
            D.Dirichlet(scale).log_prob(x.softmax(1)),
            D.Poisson(scale).log_prob(counts),
            D.Binomial(9, logits=w).log_prob(counts),
            D.Bernoulli(logits=w).log_prob((x > 0).double()),
            D.Categorical(logits=w * x).log_prob(x.argmax(1)),
            D.Categorical(probs=scale).entropy(),
            D.Uniform(w - 3, w + 3 * scale + 3).log_prob(x),
        ]

    check(function, order=1)


def test_composed_densities():
    def function(w, x):
        transforms = [D.AffineTransform(w, w.exp()), D.TanhTransform(cache_size=1)]
        base = D.Independent(D.Normal(w, 1.0), 1)
        return [
            D.MixtureSameFamily(D.Categorical(logits=w), D.Normal(w, w.exp())).log_prob(x),
            D.TransformedDistribution(base, transforms).log_prob(x / 2),
            D.LogNormal(w, 0.5).log_prob(x.exp()),
            D.biject_to(D.constraints.simplex)(w * x),
            D.MultivariateNormal(w, x.T @ x + w.exp().diag()).log_prob(x),
        ]

    check(function, order=1)


def test_divergences():
    def function(w, x):
        pairs = [
            (D.Normal(w, w.exp()), D.Normal(x, 1.0)),
            (D.Gamma(w.exp(), 1.0), D.Gamma(x.exp(), 2.0)),
            (D.Categorical(logits=w + x * x), D.Categorical(logits=x)),
            (D.Bernoulli(logits=w * x), D.Bernoulli(logits=x)),
        ]
        return [D.kl_divergence(*pair) for pair in pairs]

    check(function, order=1)


def test_reparameterized_samples():
    def mean(w, _):
        samples = (D.Normal(w, w.exp()), D.Exponential(w.exp()), D.Uniform(w, w + 2))
        return (
            sum(q.rsample((40_000,)).mean(0).sum() for q in samples) + D.Normal(w, 1).sample().sum()
        )

    with warnings.catch_warnings(action="ignore"):
        program = export(mean, (W, X))
    (gradient,) = run(program, "mode=grad wrt=0", W, X)
    torch.testing.assert_close(gradient, 2 - (-W).exp(), rtol=0, atol=0.08)
