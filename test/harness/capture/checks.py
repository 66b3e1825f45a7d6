"""Compares an exported function of `W` and `X` with autograd."""

import re
from unittest import TestCase

import torch

import tensorad
from tensorad.export import ExportError, export

torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)
W = torch.tensor([1.3, 0.25, -0.6])
X = torch.tensor([[0.6, -1.1, 0.9], [1.3, 0.4, -0.7], [-0.2, 0.8, 0.5], [0.1, -0.3, -1.4]])
DIRECTION = torch.tensor([0.3, -0.7, 1.1])


def run(program, derive, *arguments):
    function = tensorad.compile(program.text, derive, threads=1)
    return function.call([x.detach() for x in arguments], torch.from_dlpack)


def assert_close(got, want):
    torch.testing.assert_close(list(got), [x.detach() for x in want], rtol=1e-9, atol=1e-11)


def to_loss(function):
    def loss(w, x):
        results = torch.utils._pytree.tree_leaves(function(w, x))
        return sum((y * (i + 0.5) + 0.3).sin().sum() for i, y in enumerate(results)) + w.prod()

    return loss


def check(function, order=2, dynamic_batch=False, holds=""):
    """The export sees other values than the run, and with `dynamic_batch` fewer of them."""
    loss = to_loss(function)
    example = -X[:2] if dynamic_batch else -X
    program = export(loss, (W * 2, example), dynamic_batch=dynamic_batch)
    assert holds in program.text
    w = W.clone().requires_grad_()
    value = loss(w, X.clone())
    (gradient,) = torch.autograd.grad(value, w, create_graph=order > 1)
    assert_close(run(program, "mode=value_and_grad wrt=0", W, X), [value, gradient])
    if order > 1:
        got = run(program, ["mode=grad wrt=0", "mode=vjp wrt=0"], W, X, DIRECTION)
        assert_close(got[-1:], torch.autograd.grad(gradient, w, DIRECTION))
    return program


def raises(kind, pattern):
    return TestCase().assertRaisesRegex(kind, re.compile(pattern, re.DOTALL))


def check_refused(function, reason):
    """The error names a line of the file that `function` is in."""
    with raises(ExportError, rf"^{re.escape(function.__code__.co_filename)}:\d+: .*{reason}"):
        export(to_loss(function), (W, X))
