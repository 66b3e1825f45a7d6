"""Runs each scenario in eager PyTorch and through the back end, and compares what it returns.

A scenario takes a function that stands for `torch.compile`. A warning of ours fails it, so no
graph runs in eager PyTorch unnoticed.
"""

import warnings
from functools import partial

import torch
from torch._dynamo.utils import counters
from torch.utils._pytree import tree_flatten

from harness.cases import run_all
from tensorad import CompileWarning

compile_with_tensorad = partial(torch.compile, backend="tensorad")
TESTS = {}


def leaf(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, requires_grad=True)


def get_gradients(module):
    return [parameter.grad for parameter in module.parameters()]


def count_graphs():
    return counters["stats"]["unique_graphs"]


def compare(got, want, tolerance):
    (got, structure), (want, wanted_structure) = tree_flatten(got), tree_flatten(want)
    assert structure == wanted_structure, (structure, wanted_structure)
    for number, (x, y) in enumerate(zip(got, want, strict=True)):
        if not torch.is_tensor(y):
            assert type(x) is type(y) and x == y, f"value {number} is {x}, and not {y}"
            continue
        assert torch.is_tensor(x), f"value {number} is {x}"
        assert x.requires_grad == y.requires_grad, f"value {number}: requires_grad differs"
        torch.testing.assert_close(
            x, y, rtol=tolerance, atol=tolerance, msg=lambda text, i=number: f"value {i}: {text}"
        )


def test(function):
    TESTS[function.__name__] = function


def as_in_eager(scenario=None, *, tolerance=1e-9):
    if scenario is None:
        return partial(as_in_eager, tolerance=tolerance)

    def run():
        torch.manual_seed(0)
        want = scenario(lambda function, **_: function), torch.rand(1)
        torch.manual_seed(0)
        got = scenario(compile_with_tensorad), torch.rand(1)
        assert count_graphs(), "nothing was compiled"
        compare(got, want, tolerance)

    TESTS[scenario.__name__] = run


def get_error(function, *arguments, **options):
    """The message of the exception that the call must raise."""
    try:
        function(*arguments, **options)
    except (RuntimeError, IndexError) as error:
        return str(error)
    raise AssertionError("there was no error")


def run_afresh(name):
    torch.compiler.reset()
    counters.clear()
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "TensorAD")
        warnings.simplefilter("error", CompileWarning)
        TESTS[name]()


def main():
    torch.set_num_threads(1)
    torch.set_default_dtype(torch.float64)
    run_all(TESTS, run_afresh)
