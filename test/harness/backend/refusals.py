"""What cannot be compiled runs in eager PyTorch, with one warning; what fails, raises."""

import warnings

import torch
from torch.autograd import forward_ad

from .scenarios import compare, compile_with_tensorad, get_error, leaf, main, test


def get_place(function, offset=0):
    return f"refusals.py:{function.__code__.co_firstlineno + offset}"


def check_eager(function, calls, *phrases):
    """`calls` takes the function to results. The one warning names the function's only line."""
    torch.manual_seed(0)
    want = calls(function)
    torch.manual_seed(0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        got = calls(compile_with_tensorad(function))
    compare(got, want, 1e-12)
    (warning,) = (x for x in caught if x.category is UserWarning)
    for phrase in (*phrases, get_place(function)):
        assert phrase in str(warning.message), warning.message


def differentiate(function):
    inputs = [leaf(size) for size in (3, 3, 5, 6)]
    return [torch.autograd.grad(function(x).sum(), x) for x in inputs]


@torch.library.custom_op("tests::triple", mutates_args=())
def triple(x: torch.Tensor) -> torch.Tensor:
    return 3 * x


triple.register_fake(torch.empty_like)
triple.register_autograd(lambda _, cotangent: 3 * cotangent)


@test
def op_without_a_lowering():
    check_eager(lambda x: triple(x.sin()), differentiate, "triple")


@test
def draws_that_depend_on_values():
    check_eager(lambda x: torch._standard_gamma(x.exp()), differentiate, "_standard_gamma")
    check_eager(lambda x: torch.rrelu(x, training=True), differentiate, "rrelu")


@test
def hooks_and_new_data():
    check_eager(lambda x: ((y := x.exp()).sin(), y.register_hook(torch.neg))[0], differentiate)
    check_eager(lambda x: setattr(x, "data", x.data.round()) or x * x, differentiate, "data")


class Marked(torch.Tensor):
    pass


@test
def unusual_tensors():
    check_eager(lambda x: x.sin(), lambda f: f(torch.ones(3, device="meta")).shape, "sin", "meta")
    check_eager(lambda x: x.cos(), lambda f: f(torch.ones(3).as_subclass(Marked)), "cos", "Marked")


@test
def inputs_that_share_memory():
    def calls(function):
        x = torch.arange(6.0)
        return function(x[:3], x[3:]), function(x[:3], x[1:4]), function(x[2:5], x[:3]), x

    check_eager(lambda x, y: x.mul_(2) + y, calls, "mul_", "share memory")


@test
def dual_tensors():
    def calls(function):
        plain = function(torch.ones(3))
        with forward_ad.dual_level():
            dual = function(forward_ad.make_dual(torch.ones(3), torch.arange(3.0)))
            return plain, forward_ad.unpack_dual(dual).tangent

    check_eager(lambda x: x.sin() * x, calls, "sin", "forward_ad")


@test
def sparse_gradient_of_a_written_table():
    def calls(function):
        (gradient,) = torch.autograd.grad(function(table := leaf(9, 3), ids).sum(), table)
        return gradient.coalesce().indices(), table

    ids, look_up = torch.tensor([4, 1]), torch.nn.functional.embedding
    check_eager(lambda x, i: look_up(i, x, max_norm=1.0, sparse=True), calls, "every row")


@test
def sparse_gradient_of_gather():
    ids = torch.tensor([2, 0])
    check_eager(lambda x: x.gather(0, ids, sparse_grad=True), differentiate, "sparse_grad")


@test
def failures_at_run_time():
    def look_up(table, ids):
        return torch.nn.functional.embedding(ids, table).sum()

    def sample(weights):
        return torch.multinomial(weights, 1)

    function, table = compile_with_tensorad(look_up), leaf(4, 2)
    assert get_place(look_up, 1) in get_error(function, table, torch.tensor([1, 4]))
    compare(function(table, torch.tensor([1, 3])), table[1::2].sum(), 1e-12)
    message = get_error(compile_with_tensorad(sample), torch.tensor([1, torch.nan]))
    assert get_place(sample, 1) in message, message


if __name__ == "__main__":
    main()
