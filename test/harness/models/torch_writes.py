"""Modules that write in place, or cut derivatives, against autograd."""

import copy
import warnings

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

import tensorad
from harness.cases import check_all
from tensorad.export import ExportError, export

torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)
torch.manual_seed(0)
X = torch.tensor([[0.6, -4.0, 9.0], [1.3, 0.4, -0.7]])


class Model(nn.Module):
    """`edit(self, x, y)` may change anything, and return a further term of the loss."""

    def __init__(self, edit, **parts):
        super().__init__()
        self.edit, self.calls, self.log, self.plain = edit, 0, [], torch.ones(3)
        self.w = nn.Parameter(torch.tensor([1.5, 0.25, -0.5]))
        self.register_buffer("b", torch.zeros(3))
        for name, part in parts.items():
            self.add_module(name, part)

    def forward(self, x):
        y = (self.w + self.b) + x
        term = self.edit(self, x, y)
        y = y * y * self.w + x
        return (y if term is None else y * term).sin().sum()


def statement(write):
    def edit(m, x, y):
        write(m, x, y)

    return edit


def without_grad(write, mode=torch.no_grad):
    return statement(mode()(write))


def stale_alias(m, x, y):
    alias = y.detach()
    y.mul_(2)
    return alias


def sibling_aliases(m, x, y):
    first, second = y.data, y[1].detach().detach()
    second.add_(m.w.detach())
    return first + second


def alias_with_its_own_gradient(m, x, y):
    alias = y.detach()
    alias += m.w * m.w
    return alias


def shared_data(m, x, y):
    data = x * m.w
    y.data = data
    data.detach().add_(1)


def view_of_old_data(m, x, y):
    row = y[0]
    y.data = y.data.sign()
    return row


def view_before_detach(m, x, y):
    row = y[0]
    y.detach_()
    return row


def saved_result(m, x, y):
    z = y.tanh()
    z.data = z.data.sign()
    return z.round() + y


def through_infinity(m, x, y):
    y.data.fill_(torch.inf)
    y.data.clamp_(max=2)


def reshaped_alias(m, x, y):
    alias = y.detach().t_()
    alias[0] = 3
    with torch.no_grad():
        y.unsqueeze_(0)


def frozen_for_a_while(m, x, y):
    m.w.requires_grad_(False)
    term = m.w * x
    m.w.requires_grad = True
    return term


def untouched_by_no_grad(m, x, y):
    with torch.no_grad():
        same, row = y.contiguous(), y[0]
    return same + row


def own_attributes(m, x, y):
    m.calls += 1
    m.log.append(y)
    m.last = y
    m.plain.mul_(2)
    return m.plain * m.calls


def by_closure():
    model = Model(lambda m, x, y: captured * x)
    captured = model.w
    return model


def saved_then(write):
    def edit(m, x, y):
        term = y * y
        write(y)
        return term

    return edit


def set_data(x, data):
    x.data = data


def through_numpy(m, x, y):
    y.detach().numpy()[0] = 1


def quantized_by_channel(m, x, y):
    scales, zeros = torch.tensor([0.25, 0.5]).float(), torch.tensor([1, 0]).int()
    return torch.fake_quantize_per_channel_affine(y.float(), scales, zeros, 0, -4, 9).double()


def inner_gradient(function, **options):
    def edit(m, x, y):
        z = x.detach().requires_grad_()
        return torch.autograd.grad(function(m.w * z).sum(), z, **options)[0]

    return edit


def inner_backward(m, x, y):
    z = x.detach().requires_grad_()
    (m.w * z).sin().sum().backward()
    return z.grad


def variable_with_autograd(m, x, y):
    return torch.autograd.Variable(y) * inner_gradient(torch.sin, create_graph=True)(m, x, y)


def clipped(y):
    y.data.clamp_(-1, 1)
    return y.sin()


def questions(m, x, y):
    if y.requires_grad:
        y.retain_grad()
    tensors = (x, y, y.detach(), m.w, m.b)
    return sum(t * (1 + t.requires_grad + 2 * t.is_leaf + 4 * (t.grad_fn is None)) for t in tensors)


def holding(edit, get_attributes=lambda m: {}, get_buffers=lambda m: {}):
    model = Model(edit)
    vars(model).update(get_attributes(model))
    for name, buffer in get_buffers(model).items():
        model.register_buffer(name, buffer)
    return model


def in_one_buffer(first, second):
    flat = torch.arange(6.0)
    return holding(
        statement(lambda m, x, y: m.a.add_(1)),
        get_buffers=lambda m: {"a": flat[first], "b": flat[second]},
    )


def with_backward_hook():
    model = Model(lambda m, x, y: m.part(y), part=nn.Tanh())
    model.part.register_full_backward_hook(lambda *_: None)
    return model


class Reversed(torch.autograd.Function):
    forward = staticmethod(lambda _, x: x.view_as(x))
    backward = staticmethod(lambda _, cotangent: -cotangent)


class Doubled(torch.autograd.Function):
    forward = staticmethod(lambda context, x: (context.mark_dirty(x), x.mul_(2))[1])
    backward = staticmethod(lambda _, cotangent: -cotangent)


class Sign(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.mark_non_differentiable(sign := x.sign())
        return sign


class LateSign(torch.autograd.Function):
    forward = staticmethod(lambda x, scale=2: (x.sign() * scale, 1))
    setup_context = staticmethod(lambda context, _, y: context.mark_non_differentiable(y[0]))


class Same(torch.autograd.Function):
    forward = staticmethod(lambda _, x: x)


reverse = Reversed.apply


def normalized(norm):
    return Model(lambda m, x, y: m.norm(torch.stack([y, -y])), norm=norm)


# An edit or a module, then the state that must follow its result.
MATCHED = {
    "assignment_to_data": (lambda m, x, y: set_data(y, y.data.sign()),),
    "write_through_data": (statement(lambda m, x, y: y.data.mul_(3)),),
    "write_through_detach": (statement(lambda m, x, y: y.detach().clamp_(-1, 1)),),
    "write_under_no_grad": (without_grad(lambda m, x, y: y.copy_(y.round())),),
    "write_in_inference_mode": (without_grad(lambda m, x, y: y.mul_(y), torch.inference_mode),),
    "write_to_a_view": (statement(lambda m, x, y: y[:, 1:].detach()[0].zero_()),),
    "write_by_index": (without_grad(lambda m, x, y: y.__setitem__((0, [0, 2]), m.w[:2])),),
    "write_by_mask": (without_grad(lambda m, x, y: y.masked_fill_(x > 1, 2)),),
    "write_by_out": (without_grad(lambda m, x, y: torch.mul(x, m.w, out=y)),),
    "write_by_functional": (without_grad(lambda m, x, y: F.relu(y, inplace=True)),),
    "write_to_a_list": (without_grad(lambda m, x, y: torch._foreach_mul_([y], 2)),),
    "write_to_a_copy": (lambda m, x, y: y[:, 0].detach().contiguous().mul_(2)[:, None],),
    "stale_alias": (stale_alias,),
    "stale_overlap": (lambda m, x, y: y.expand(2, 2, 3).detach() + y.mul_(2),),
    "sibling_aliases": (sibling_aliases,),
    "alias_with_its_own_gradient": (alias_with_its_own_gradient,),
    "shared_data": (shared_data,),
    "view_of_old_data": (view_of_old_data,),
    "view_before_detach": (view_before_detach,),
    "saved_result": (saved_result,),
    "through_infinity": (through_infinity,),
    "reshaped_alias": (reshaped_alias,),
    "frozen_for_a_while": (frozen_for_a_while,),
    "untouched_by_no_grad": (untouched_by_no_grad,),
    "trained_only": (lambda m, x, y: sum(p * p for p in m.parameters() if p.requires_grad),),
    "closure": (by_closure(),),
    "tensor": (lambda m, x, y: torch.tensor(y),),
    "tensor_of_a_list": (lambda m, x, y: torch.tensor([[y[0, 0], 2, m.w[1:2]]]),),
    "new_tensor": (lambda m, x, y: x.new_tensor(y) + x.new_tensor([y[0, 1]]),),
    "as_tensor": (lambda m, x, y: torch.as_tensor(y) + torch.as_tensor([y[0, 1]]),),
    "asarray": (lambda m, x, y: torch.asarray(y) + torch.asarray(y * y, requires_grad=False),),
    "variable": (lambda m, x, y: torch.autograd.Variable(y) + nn.Parameter(y * y),),
    "deepcopy": (lambda m, x, y: copy.deepcopy(m.w),),
    "item": (lambda m, x, y: y * y.sum().item(),),
    "tolist": (lambda m, x, y: y * y.tolist()[0][1],),
    "fake_quantize": (lambda m, x, y: torch.fake_quantize_per_tensor_affine(y, 0.25, 1, -4, 9),),
    "fake_quantize_by_channel": (quantized_by_channel,),
    "under_vmap": (lambda m, x, y: torch.vmap(lambda row: row * row.detach())(y),),
    "no_grad_under_vmap": (lambda m, x, y: torch.vmap(torch.no_grad()(torch.sin))(y),),
    "checkpoint": (lambda m, x, y: checkpoint(torch.tanh, y, use_reentrant=False),),
    "inner_gradient": (inner_gradient(torch.sin),),
    "inner_gradient_with_graph": (inner_gradient(torch.sin, create_graph=True),),
    "inner_custom_gradient": (inner_gradient(lambda y: reverse(y).sin()),),
    "inner_saved_result": (inner_gradient(torch.tanh, create_graph=True),),
    "inner_by_parameter": (lambda m, x, y: torch.autograd.grad(y.sum(), m.w)[0],),
    "inner_write": (inner_gradient(clipped),),
    "write_under_vmap": (lambda m, x, y: torch.vmap(lambda r: r.detach().mul_(2))(y),),
    "inner_backward": (inner_backward,),
    "variable_with_autograd": (variable_with_autograd,),
    "questions": (questions,),
    "function_of_an_input": (lambda m, x, y: reverse(x) + Same.apply(m.b) + Doubled.apply(x),),
    "function_detached": (lambda m, x, y: y + (reverse(y * y) - y).detach(),),
    "function_without_gradient": (lambda m, x, y: Sign.apply(y) + LateSign.apply(y)[0],),
    "held_view": (holding(lambda m, x, y: m.v, lambda m: {"v": m.w[1:, None]}),),
    "held_view_without_grad": (
        holding(lambda m, x, y: m.v, torch.no_grad()(lambda m: {"v": m.w[2]})),
    ),
    "interleaved_buffers": (in_one_buffer(slice(0, 6, 2), slice(1, 6, 2)), "a"),
    "input": (statement(lambda m, x, y: x.mul_(2)),),
    "input_by_data": (statement(lambda m, x, y: x.data[0].add_(m.w.data)),),
    "attributes": (own_attributes,),
    "parameter": (without_grad(lambda m, x, y: m.w.clamp_(-0.3, 1)), "w"),
    "parameter_by_data": (lambda m, x, y: set_data(m.w, m.w.data * 2), "w"),
    "buffer_and_parameter": (without_grad(lambda m, x, y: m.w.add_(m.b.add_(1))), "b", "w"),
    "buffer_by_data": (statement(lambda m, x, y: m.b.data.add_(y[0].data)), "b"),
    "buffer_left_as_it_was": (without_grad(lambda m, x, y: m.b.add_((x > 99).sum(0))), "b"),
    "buffer_replaced_by_its_like": (lambda m, x, y: setattr(m, "b", m.b * x[0]), "b"),
    "buffer_only_detached": (lambda m, x, y: setattr(m, "b", m.b.detach()),),
    "mean_left_at_zero": (
        normalized(nn.BatchNorm1d(2)),
        *("norm.running_mean", "norm.running_var", "norm.num_batches_tracked"),
    ),
    "batch_norm_under_no_grad": (
        Model(without_grad(lambda m, x, y: m.norm(y)), norm=nn.BatchNorm1d(3)),
        *("norm.running_mean", "norm.running_var", "norm.num_batches_tracked"),
    ),
    "statistics_in_the_loss": (
        Model(lambda m, x, y: m.norm(y) + m.norm.running_var, norm=nn.BatchNorm1d(3)),
        *("norm.running_mean", "norm.running_var", "norm.num_batches_tracked"),
    ),
    "batch_norm_that_reads": (normalized(nn.BatchNorm1d(2).eval()),),
    "instance_norm_that_reads": (
        normalized(nn.InstanceNorm1d(2, track_running_stats=True).eval()),
    ),
}
REFUSED = {
    "saved_then_data": (saved_then(lambda y: y.data.mul_(2)), "mul_() changes a tensor"),
    "saved_then_detach": (saved_then(lambda y: y.detach()[0].zero_()), "zero_() changes a tensor"),
    "saved_then_assigned": (saved_then(lambda y: set_data(y, -y.data)), "assignment to .data"),
    "another_shape": (lambda m, x, y: set_data(y, y.data[0]), "changes the shape"),
    "overlap": (lambda m, x, y: y.expand(2, 2, 3).detach()[0].zero_(), "share memory"),
    "overlapping_buffers": (in_one_buffer(slice(3), slice(2, 5)), "shares memory with b"),
    "buffer_shares_parameter": (
        holding(without_grad(lambda m, x, y: m.w.mul_(2)), get_buffers=lambda m: {"b": m.w.data}),
        "writes to w, which shares memory with b",
    ),
    "held_result": (holding(lambda m, x, y: m.v, lambda m: {"v": m.w * 2}), "computed from w"),
    "backward_hook": (with_backward_hook(), "a module's backward hook"),
    "numpy": (through_numpy, "numpy() takes a tensor out"),
    "float": (lambda m, x, y: float(y.detach().sum()), "depends on a tensor's value"),
}


def describe(model, x):
    """All that an export must leave alone."""
    tensors = [x, model.plain, *model.state_dict().values(), torch.get_rng_state()]
    gradients = [p.grad for p in model.parameters()]
    return [t.tolist() for t in tensors], gradients, sorted(vars(model)), model.calls, model.log[:]


def check(edit, *expected):
    model, x = edit if isinstance(edit, nn.Module) else Model(edit), X.clone()
    before = describe(model, x)
    try:
        program = export(model, (x,))
    except ExportError as error:
        assert (edit, *expected) in REFUSED.values() and expected[0] in str(error), error
        return
    finally:
        assert describe(model, x) == before
    assert (edit, *expected) not in REFUSED.values()

    step = tensorad.compile(program.text, "mode=value_and_grad wrt=0", threads=1)
    results = step(*program.arguments.values())
    loss = model(x)
    want = [
        loss,
        *(model.state_dict()[name] for name in expected),
        *torch.autograd.grad(loss, model.w),
    ]
    for got, right in zip(results, want, strict=True):
        np.testing.assert_allclose(got, right.detach(), rtol=1e-6, atol=1e-12)


def check_warnings():
    on_parameter = Model(statement(lambda m, x, y: None))
    on_parameter.w.register_hook(torch.sign)
    on_result = Model(statement(lambda m, x, y: y.requires_grad and y.register_hook(torch.sign)))
    for model, message in (
        (on_parameter, "a hook on a gradient"),
        (on_result, "a hook on a gradient"),
        (Model(lambda m, x, y: F.dropout(y)), "the same in each run"),
    ):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            export(model, (X,))
        assert {w.filename for w in caught if message in str(w.message)} == {__file__}


if __name__ == "__main__":
    check_all(check, MATCHED | REFUSED)
    check_warnings()
