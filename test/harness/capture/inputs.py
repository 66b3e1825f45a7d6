"""What may be a model, an input and a parameter."""

from collections import UserDict, namedtuple
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import nn

import tensorad
from tensorad.export import ExportError, export

from .checks import W, X, assert_close, check, raises, run

Pair = namedtuple("Pair", "first second")


@dataclass(frozen=True)
class Batch:
    rows: torch.Tensor
    name: str


class Model(nn.Module):
    def __init__(self, w=W):
        super().__init__()
        self.w = nn.Parameter(w.clone())

    def forward(self, tree, scale, count, mask, batch):
        assert mask is None and batch.name == "train"
        y = tree["x"] * self.w * scale + tree["more"][0].second - tree["more"][1]["y"]
        return {"loss": (y[:count] * batch.rows[:count]).sin().sum()}

    def loss(self, x):
        return (self.w * x).abs().sum()


def test_trees():
    def arrange(a, b, c, d):
        return {"x": a, "more": [Pair(None, b), UserDict(y=c)]}, 0.7, 2, None, Batch(d, "train")

    # One tensor in four places is four arguments.
    model, tensors = Model(), [X * i for i in (1, 2, 3, 4)]
    program = export(model, arrange(X, X, X, X))
    names = ["w", "input0.x", "input0.more.0.second", "input0.more.1.y", "input4.rows"]
    assert list(program.arguments) == names
    loss = model(*arrange(*tensors))["loss"]
    want = [loss, *torch.autograd.grad(loss, model.w)]
    assert_close(run(program, f"mode=value_and_grad {program.wrt}", W, *tensors), want)


def test_method_with_complex_parameters():
    model = Model(torch.complex(W, X[0]))
    program = export(model.loss, (x := torch.complex(X, X.cos()).conj(),))
    assert program.wrt == "wrt=0"
    arguments = map(torch.tensor, program.arguments.values())
    want = torch.autograd.grad(model.loss(x), model.w)
    assert_close(run(program, f"mode=grad {program.wrt}", *arguments), want)


def test_function_of_a_tree_of_parameters():
    def loss(parameters, x):
        return torch.func.functional_call(layer, parameters, x).tanh().sum() * layer.bias[0]

    layer = nn.Linear(3, 2)
    parameters = dict(layer.named_parameters())
    program = export(loss, (parameters, X))
    assert program.wrt == "wrt=0,1"
    want = torch.autograd.grad(loss(parameters, X), list(parameters.values()))
    assert_close(run(program, f"mode=grad {program.wrt}", *parameters.values(), X), want)


def test_compiled_parts():
    compiled = torch.compile(lambda y: y.sin().detach() * y, backend="eager")
    check(
        lambda w, x: compiled(w * x) if type(x) is not torch.Tensor else (w * x).sin().data * w * x
    )


def test_batch_of_one():
    model = Model()
    program = export(model.loss, (X[:1],), dynamic_batch=True)
    assert_close(run(program, None, W, X), [model.loss(X)])
    with raises(ExportError, "first size of input1 cannot vary"):
        export(lambda w, x: x.reshape(12).sum(), (W, X), dynamic_batch=True)


def test_branch_on_the_batch_size():
    def function(w, x):
        return (w * x).sum() if x.shape[0] < 4 else w.sum()

    program = export(function, (W, X[:2]), dynamic_batch=True)
    assert_close(run(program, None, W, X[:3]), [function(W, X[:3])])
    with raises(tensorad.ExecutionError, "inputs.py.*another branch"):
        run(program, None, W, X)


def test_constants_and_printing():
    held = X[0].clone()

    def function(w, x):
        assert "tensor(" in f"{w} {x!r}"
        return w * torch.from_numpy(held.numpy() * 2) * held.tolist()[1]

    check(function, order=1)


def test_embeddings():
    ids = torch.tensor([2, 0, 2, 1, 2])
    check(lambda w, x: F.embedding(ids, w * x, padding_idx=1, scale_grad_by_freq=True), order=1)
    check(lambda w, x: F.embedding(ids, w + x, max_norm=1.5), order=1)


def test_mistakes():
    with raises(ExportError, "must be a tuple"):
        export(Model().loss, X)
    with raises(ExportError, "input0 is not a dense tensor"):
        export(Model().loss, (X.to_sparse(),))
    with raises(ExportError, "TypeError.*missing"):
        export(Model(), (X,))
