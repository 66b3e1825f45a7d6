"""A compiled graph as autograd sees it: gradients, saved tensors, views, writes and strides."""

import copy
import weakref

import torch
from torch import nn
from torch.autograd import grad

import tensorad

from .scenarios import (
    as_in_eager,
    compare,
    compile_with_tensorad,
    get_error,
    get_gradients,
    leaf,
    main,
    test,
)


@as_in_eager
def gradients_that_stay_none(compile):
    @compile
    def function(a, b, c, d, e):
        constant = c.detach() * (d > 0) + torch.ones_like(e)
        return (a * constant).sum(), b.log().sum(), constant, a.argmax(), (a * 3).detach()

    inputs = [leaf(3) for _ in range(5)]
    results = function(*inputs)
    results[0].backward()
    return results[0], results[2:], [x.grad for x in inputs]


@as_in_eager
def accumulation_and_retained_graphs(compile):
    function = compile(lambda x, y: ((x @ y).tanh(), x + y))
    x, y = leaf(3, 3), leaf(3, 3)
    first, second = function(x, y), function(x, x)
    for _ in range(2):
        (first[0].sum() + second[0].square().sum()).backward(retain_graph=True)
    (first[0] * first[1]).sum().backward()
    return x.grad, y.grad, "second time" in get_error(first[0].sum().backward)


@as_in_eager
def changed_inputs(compile):
    function = compile(lambda x, w, bias: (x @ w + bias).sum())
    x, w, bias = torch.randn(2, 3), leaf(3, 2), torch.randn(2)
    loss = function(x, w, bias)
    bias.add_(1)
    loss.backward()
    loss = function(x, w, bias)
    x.add_(1)
    return w.grad, "modified by an inplace operation" in get_error(loss.backward)


@as_in_eager
def inputs_that_eager_does_not_save(compile):
    x, w = leaf(2, 3), leaf(3, 3)
    hidden = x * 2
    hidden += compile(lambda hidden, w: hidden.relu() @ w)(hidden, w)
    hidden.square().sum().backward()
    return x.grad, w.grad


@test
def memory_is_freed_and_gradients_are_not_copied():
    function = compile_with_tensorad(lambda x, w: (x @ w).tanh().sum())
    w, saved, addresses = leaf(8, 8), [], []
    function(torch.randn(4, 8), w)
    w.register_hook(lambda gradient: addresses.append(gradient.data_ptr()))

    def pack(x):
        saved.append(weakref.ref(x))
        return x

    x = torch.randn(4, 8)
    with torch.autograd.graph.saved_tensors_hooks(pack, lambda x: x):
        loss = function(x, w)
    assert any(reference() is x for reference in saved), "a residual that is an input was copied"
    del x
    assert all(reference() is not None for reference in saved)
    loss.backward()
    assert all(reference() is None for reference in saved)
    assert addresses == [w.grad.data_ptr()]


@as_in_eager
def higher_derivatives(compile):
    model = nn.Sequential(nn.Linear(2, 5), nn.Tanh(), nn.Linear(5, 1, bias=False))
    x = leaf(4, 2)
    (slope,) = grad(compile(model)(x).square().sum(), x, create_graph=True)
    (curvature,) = grad(slope[:, 0].sum(), x, create_graph=True)
    (slope.square().sum() + curvature.square().sum()).backward()
    return slope, curvature, x.grad, get_gradients(model)


@test
def higher_derivatives_need_the_inputs():
    x, shift = leaf(3), torch.randn(3)
    loss = compile_with_tensorad(lambda x, shift: (x + shift).exp().sum())(x, shift)
    shift.add_(1)
    assert "has been modified" in get_error(grad, loss, x, create_graph=True)


@as_in_eager
def views_of_inputs_and_results(compile):
    @compile
    def function(x, plain):
        y = x.exp() + 1
        first, second = y[:2], y.chunk(2)[1]
        with torch.no_grad():
            unrecorded = x[0]
        views = y, y, first.t(), y[:, : y.size(0) // 2], second.detach(), y[0].expand(2, -1)
        return *views, x, x.t()[1], x.detach(), plain.view(-1), unrecorded

    results = []
    for rows in (4, 6):
        x, plain = leaf(rows, 3), torch.zeros(rows, 2)
        views = function(x, plain)
        views[3].mul_(2)
        views[9].add_(1)
        sum(view.square().sum() for view in views[:8]).backward()
        results += views, [view.stride() for view in views], x.grad, plain
        results += views[0] is views[1], views[6] is x, views[8].data_ptr() == x.data_ptr()
    return results


@as_in_eager
def writes_to_inputs(compile):
    @compile
    def shift(x, state):
        y = x * state.clone()
        state.data.add_(1)
        return y

    x, weight, total = leaf(3), leaf(3), torch.zeros(3)
    hidden, clamped = x * 2, leaf(3)
    compile(lambda x: x.data.clamp_(-0.1, 0.1))(clamped)
    first = compile(lambda hidden, weight: hidden[1:].mul_(weight[1:]).sum())(hidden, weight)
    compile(lambda total, x: total.add_(x.sin()))(total, x)
    state = torch.ones(6)[::2]
    loss = first + (hidden * total).sum() + shift(x, state).sum() + shift(x, state).sum()
    loss.backward()
    return hidden, total, clamped, clamped._version, state, x.grad, weight.grad


@as_in_eager
def strides(compile):
    model = nn.Sequential(nn.Conv2d(2, 3, 3), nn.ReLU()).to(memory_format=torch.channels_last)
    images = torch.randn(2, 5, 6, 2).permute(0, 3, 1, 2).requires_grad_()
    maps = compile(model)(images)
    maps.permute(0, 2, 3, 1).view(-1, 3).square().sum().backward()
    x = leaf(4, 6)
    y = compile(lambda a, b, c: a.sin() * b + c)(
        x.t(), x.view(12, 2)[::2, :1], x[:, 0].expand(6, 4)
    )
    y.backward(torch.randn(6, 8)[:, ::2])
    tensors = maps, y, images.grad, x.grad, *get_gradients(model)
    return [(tensor, tensor.stride()) for tensor in tensors]


@test
def tensors_given_to_a_function_of_the_core():
    for element, x in (
        ("complex<f64>", (z := torch.randn(3, dtype=torch.complex128)).conj()),
        ("f64", z.conj().imag),
        ("bf16", torch.randn(6).bfloat16()[::2]),
    ):
        type = f"tensor<3x{element}>"
        function = tensorad.compile(f"func.func @f(%x: {type}) -> {type} {{ return %x : {type} }}")
        assert torch.equal(copy.deepcopy(function).call([x], torch.from_dlpack)[0], x)


@as_in_eager
def complex_numbers(compile):
    function = compile(lambda z, w, x: ((z * w).exp() * x, (z * 2).conj(), x * 1j, (z * z).imag))
    z, w, x = leaf(3, dtype=torch.complex128), leaf(3, dtype=torch.complex128), leaf(3)
    results = function(z, w.conj(), z.conj().imag * x)
    results[0].backward(torch.randn(3, dtype=torch.complex128).conj(), retain_graph=True)
    sum((y + 1).abs().sum() for y in results).backward()
    negated = compile(lambda x: x.exp())(z.conj().imag)
    constant = compile(lambda x, z: (x.sin(), z * z))(x, w.detach())
    (negated + constant[0]).sum().backward()
    return results, negated, constant, z.grad, w.grad, x.grad


@as_in_eager
def complex_result_beside_a_real_one(compile):
    x = leaf(3)
    z, y = compile(lambda x: (torch.polar(x.exp(), x), x.sin()))(x)
    (z.imag * y).sum().backward()
    return z, y, x.grad


class Reverse(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x.view_as(x)

    @staticmethod
    def backward(context, cotangent):
        return -0.5 * cotangent


class RoundProduct(torch.autograd.Function):
    @staticmethod
    def forward(context, x, y):
        context.save_for_backward(x, y)
        signs = x.sign()
        context.mark_non_differentiable(signs)
        return (x * y).round(), signs

    @staticmethod
    def backward(context, cotangent, _):
        x, y = context.saved_tensors
        return cotangent * y, (cotangent * x).clamp(-1, 1)


@as_in_eager
def custom_functions(compile):
    function = compile(lambda x, y: (Reverse.apply(x), *RoundProduct.apply(x * 3, y.sin())))
    x, y = leaf(5), leaf(5)
    results = function(x, y)
    (results[0] * results[1]).sum().backward()
    return results, x.grad, y.grad


@test
def higher_derivatives_of_custom_functions():
    x = leaf(3)
    loss = compile_with_tensorad(lambda x: Reverse.apply(x).exp().sum())(x)
    assert "torch.compiler.disable" in get_error(grad, loss, x, create_graph=True)
    reverse = torch.compiler.disable(Reverse.apply)
    loss = compile_with_tensorad(lambda x: reverse(x.sin()).exp().sum())(x)
    slopes = [grad(y, x, create_graph=True)[0] for y in (loss, reverse(x.sin()).exp().sum())]
    compare(*(grad(slope.sum(), x) for slope in slopes), 1e-12)


if __name__ == "__main__":
    main()
