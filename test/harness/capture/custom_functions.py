"""`autograd.Function`s, whose rules are mostly not the derivatives of their values."""

import torch
from torch.autograd import Function, forward_ad
from torch.autograd.function import once_differentiable

import tensorad
from tensorad.export import export

from .checks import DIRECTION, W, X, assert_close, check, check_refused, raises, run, to_loss


class Straight(Function):
    forward = staticmethod(lambda _, x: x.round())
    backward = staticmethod(lambda _, cotangent: cotangent)


class Reversed(Function):
    @staticmethod
    def forward(context, x, factor):
        context.factor = factor
        return x

    @staticmethod
    def backward(context, cotangent):
        return -context.factor * cotangent, None


class Saving(Function):
    """Its operand and its result have derivatives at the next order, and the rest have none."""

    @staticmethod
    def forward(context, x):
        y = x.exp()
        context.save_for_backward(x, y, x.cos(), None)
        context.held = x.sin()
        return y

    @staticmethod
    def backward(context, cotangent):
        x, y, between, _ = context.saved_tensors
        return cotangent * (x * y + between * context.held)


class Linear(Function):
    @staticmethod
    def forward(x, w, bias=None):
        return x @ w if bias is None else x @ w + bias

    @staticmethod
    def setup_context(context, inputs, _):
        context.save_for_backward(*inputs[:2])

    @staticmethod
    def backward(context, cotangent):
        (x, w), needs = context.saved_tensors, context.needs_input_grad
        return (
            torch.outer(cotangent, w) if needs[0] else None,
            2 * cotangent @ x if needs[1] else None,
            cotangent if needs[2] else None,  # Autograd sums it to the bias's shape.
        )


class Several(Function):
    @staticmethod
    def forward(context, x):
        values, order = x.sort()
        context.mark_non_differentiable(sign := x.sign() * x)
        context.save_for_backward(order)
        return values, order, "text", sign, x * x

    @staticmethod
    def backward(context, values, _, __, ___, squares):
        return torch.zeros_like(values).scatter(-1, *context.saved_tensors, values) + 3 * squares


class Doubled(Function):
    @staticmethod
    def forward(context, x):
        context.mark_dirty(x.mul_(2))
        context.save_for_backward(x)
        return x

    @staticmethod
    def backward(context, cotangent):
        return cotangent * context.saved_tensors[0]


class Masked(Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x.clamp(min=0)

    @staticmethod
    def backward(context, cotangent):
        gradient = cotangent.clone()
        gradient[context.saved_tensors[0] < 0.2] = 0
        return gradient


class Reusing(Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x.softmax(0))
        return x.logsumexp(0)

    backward = staticmethod(lambda context, cotangent: context.saved_tensors[0].mul_(cotangent))


class Recursive(Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x.sin()

    @staticmethod
    def backward(context, cotangent):
        return cotangent * Recursive.apply(context.saved_tensors[0] + 1)


class Once(Saving):
    backward = staticmethod(once_differentiable(Saving.backward))


class WithJvp(Function):
    generate_vmap_rule = True
    forward = staticmethod(lambda x: x.sin())

    @staticmethod
    def setup_context(context, inputs, _):
        context.save_for_backward(*inputs)
        context.save_for_forward(*inputs)

    backward = staticmethod(lambda context, cotangent: 2 * cotangent * context.saved_tensors[0])
    jvp = staticmethod(lambda context, tangent: 3 * tangent * context.saved_tensors[0])


class Recomputing(Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x.tanh()

    @staticmethod
    def backward(context, cotangent):
        with torch.enable_grad():
            x = context.saved_tensors[0].detach().requires_grad_()
            return torch.autograd.grad(x.sigmoid(), x, cotangent)


class Flattening(Function):
    @staticmethod
    def forward(context, x):
        context.shape = x.shape
        return x.flatten()

    backward = staticmethod(lambda context, y: y.reshape(context.shape) / context.shape[0])


class Rotating(Function):
    forward = staticmethod(lambda _, z: z * z)
    backward = staticmethod(lambda _, cotangent: cotangent * (1 + 2j))


class Branching(Straight):
    backward = staticmethod(lambda _, cotangent: cotangent if cotangent.sum() > 0 else -cotangent)


class Lazy(Function):
    """It saves nothing for a gradient that PyTorch does not ask for."""

    @staticmethod
    def forward(context, w, x):
        context.save_for_backward(w if context.needs_input_grad[1] else None, x)
        return w * x

    @staticmethod
    def backward(context, cotangent):
        w, x = context.saved_tensors
        return cotangent * x, cotangent * w if context.needs_input_grad[1] else None


straight = Straight.apply


def test_straight_through():
    check(lambda w, x: (straight(w * x) * w, Reversed.apply(w, 0.4) * w), holds="tad.custom_call")


def test_saved_tensors():
    check(lambda w, x: Saving.apply(Saving.apply(w * x / 4)))


def test_several_arguments():
    check(lambda w, x: (Linear.apply(x, w), Linear.apply(x * w, w, w[0])))


def test_several_results():
    check(lambda w, x: [y for y in Several.apply(w * x) if torch.is_tensor(y)])


def test_writes():
    def function(w, x):
        y = w * x
        Doubled.apply(y[1])
        return y, Doubled.apply(w + x), Masked.apply(w * x).mul_(2)

    check(function)
    check(lambda w, x: Reusing.apply(w * x), order=1)


def test_order_of_a_rule_that_applies_itself():
    program = export(lambda t: Recursive.apply(t), (t := torch.tensor(0.3, requires_grad=True),))
    derivative = Recursive.apply(t)
    for _ in range(4):
        (derivative,) = torch.autograd.grad(derivative, t, create_graph=True)
    assert_close(run(program, ["wrt=0"] * 4, t), [derivative])
    with raises(tensorad.CompileError, "exported to order 4"):
        run(program, ["wrt=0"] * 5, t)


def test_once_differentiable():
    program = check(lambda w, x: Once.apply(w * x), order=1)
    with raises(tensorad.CompileError, "Once is once_differentiable"):
        run(program, ["mode=grad wrt=0", "mode=vjp wrt=0"], W, X, DIRECTION)


def test_forward_mode():
    def function(w, x):
        return WithJvp.apply(w * x)

    program = check(function)
    with forward_ad.dual_level():
        want = forward_ad.unpack_dual(to_loss(function)(forward_ad.make_dual(W, DIRECTION), X))
    assert_close(run(program, "mode=jvp wrt=0", W, X, DIRECTION), want)

    # With no rule of its own, it transposes `backward`.
    program = check(lambda w, x: Saving.apply(w * x), order=1)
    (gradient,) = run(program, "mode=grad wrt=0", W, X)
    assert_close(run(program, "mode=jvp wrt=0", W, X, DIRECTION)[1:], [gradient @ DIRECTION])


def test_under_transforms():
    check(lambda w, x: torch.vmap(WithJvp.apply)(w * x))
    check(lambda w, x: torch.func.grad(lambda x: WithJvp.apply(w * x).square().sum())(x))


def test_under_autograd():
    def function(w, x):
        y = Saving.apply(w * x.requires_grad_()) * Recursive.apply(w + x)
        return torch.autograd.grad(y.sum(), x, create_graph=True)

    check(function)


def test_autograd_in_backward():
    check(lambda w, x: Recomputing.apply(w * x), order=1)


def test_dynamic_sizes():
    check(lambda w, x: Saving.apply(Flattening.apply(w * x)), dynamic_batch=True)


def test_complex_numbers():
    check(lambda w, x: torch.view_as_real(Rotating.apply(torch.complex(w * x, w + x))))


def test_derivative_by_an_input():
    def function(w, x):
        return Linear.apply(x, w), Saving.apply(x)

    x = X.clone().requires_grad_()
    want = torch.autograd.grad(to_loss(function)(W, x), x)
    assert_close(run(check(function, order=1), "mode=grad wrt=1", W, X), want)

    program = check(lambda w, x: Lazy.apply(w, x), order=1)
    with raises(tensorad.CompileError, "Lazy gives no gradient"):
        run(program, "mode=grad wrt=1", W, X)


def test_backward_that_cannot_be_traced():
    check_refused(lambda w, x: Branching.apply(w), "backward of Branching.*a tensor's value")
    program = check(lambda w, x: Branching.apply(x) * w, order=1)
    for mode in "grad", "jvp":
        with raises(tensorad.CompileError, "backward of Branching"):
            tensorad.compile(program.text, f"mode={mode} wrt=1")
