"""Losses that hold derivatives."""

import torch
import torch.nn.functional as F
from torch import func, nn
from torch.autograd import forward_ad

from tensorad.export import export

from .checks import X, assert_close, check, run


def field(w, point):
    return ((w * point).tanh() @ w.exp()).sigmoid() * point.norm()


def test_grad():
    check(lambda w, x: func.vmap(func.grad(field, 1), (None, 0))(w, x))
    check(lambda w, x: func.grad_and_value(field)(w, x[0]))


def test_jacobians():
    def curve(point):
        return point.softmax(0) * point.sin()

    check(lambda w, x: (func.jacrev(curve)(w * x[0]), func.jacfwd(curve)(w + x[1])))


def test_hessian():
    check(lambda w, x: func.vmap(func.hessian(field, 1), (None, 0))(w, x), order=1)


def test_jvp_and_vjp():
    check(lambda w, x: func.jvp(lambda p: field(w, p), (x[0],), (w,)))
    check(lambda w, x: func.vjp(lambda p: (p * w).cos(), x)[1](x + w))


def test_dual_numbers():
    def function(w, x):
        with forward_ad.dual_level():
            return tuple(forward_ad.unpack_dual(field(w, forward_ad.make_dual(x[0], x[1] * w))))

    check(function)


def test_constants_inside():
    def inner(w, point):
        with torch.no_grad():
            scale = (w * point).sum()
        return (scale * point * (w * point).detach() * point).sum()

    check(lambda w, x: func.grad(inner, 1)(w, x * w))
    check(lambda w, x: torch.no_grad()(func.grad(field, 1))(w, x[0]) * w, order=1)


def test_step_of_an_inner_optimizer():
    def function(w, x):
        adapted = w - 0.1 * torch.autograd.grad(field(w, x[0]), w, create_graph=True)[0]
        return field(adapted - torch.autograd.grad(field(adapted, x[1]), adapted)[0], x[2])

    check(function)


def test_functional():
    functional = torch.autograd.functional
    check(lambda w, x: functional.jacobian(lambda p: (p * w).tanh(), x[0], create_graph=True))


def test_dynamic_sizes():
    check(lambda w, x: func.vmap(func.grad(field, 1), (None, 0))(w, x), 1, dynamic_batch=True)


def test_backward_ops():
    layers = [
        nn.LayerNorm(3),
        nn.BatchNorm2d(1),
        nn.LogSigmoid(),
        nn.AdaptiveAvgPool2d(2),
        nn.AdaptiveMaxPool2d(2),
        nn.MaxPool3d((1, 2, 2)),
        nn.ReplicationPad2d(1),
        nn.Hardshrink(),
        nn.Upsample(scale_factor=1.5, mode="nearest"),
        nn.Upsample(scale_factor=1.5, mode="bicubic"),
        lambda y: F.interpolate(y, (3, 2), mode="bilinear", antialias=True),
    ]

    def function(w, x):
        y = (w * x)[None, None]
        return [torch.autograd.grad(f(y).sin().sum(), y, create_graph=True) for f in layers]

    check(function, order=1)


def test_backward_ops_of_other_ranks():
    layers = [
        lambda y: F.interpolate(y[None], size=5, mode="linear"),
        lambda y: F.interpolate(y[None], size=5, mode="nearest-exact"),
        lambda y: F.interpolate(y[None, None, None], size=(2, 3, 4), mode="trilinear"),
        lambda y: F.adaptive_avg_pool3d(y[None, None], (1, 3, 2)),
        lambda y: F.pad(y[None, None], [1] * 6, "replicate"),
    ]
    check(lambda w, x: [func.grad(lambda y, f=f: f(y).sin().sum())(w * x) for f in layers], order=1)


def test_backward_ops_of_dynamic_sizes():
    layers = [nn.Upsample(scale_factor=1.5, mode="bilinear"), nn.ReplicationPad2d((1, 2, 0, 1))]

    def function(w, x):
        y = (w * x)[None, None]
        return [func.grad(lambda y, f=f: f(y).sin().sum())(y) for f in layers]

    check(function, order=1, dynamic_batch=True)


def test_backward_op_with_one_tensor_twice():
    def function(w, x):
        y = (w * x)[None, None, :, :2] / 2
        return torch.autograd.grad(F.grid_sample(y, y, align_corners=False).sin().sum(), y)[0] * y

    check(function, order=1)


def test_backward_ops_that_pytorch_cannot_differentiate():
    layers = [
        lambda y: torch.cdist(y, y[:2] * 2 + 1, 1.5),
        torch.pdist,
        lambda y: F.grid_sample(y[None, None], y[None, None, :, :2] / 2, align_corners=False),
        lambda y: torch._weight_norm(y, y[:, :1], 0),
        lambda y: F.multi_margin_loss(y, torch.tensor([0, 1, 2, 0])),
    ]

    def function(w, x):
        y = w * x
        return [torch.autograd.grad(f(y).sin().sum(), y)[0] * w for f in layers]

    check(function, order=1)


class Poisson(nn.Module):
    """A physics-informed network."""

    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(
            nn.Linear(3, 5), nn.Tanh(), nn.Linear(5, 4), nn.SiLU(), nn.Linear(4, 1)
        )

    def forward(self, x):
        def derive(y):
            return torch.autograd.grad(y, x, torch.ones_like(y), create_graph=True)[0]

        u = self.net(x.requires_grad_(True))
        slopes = derive(u)
        laplacian = sum(derive(slopes[:, i])[:, i] for i in range(3))
        return (laplacian - x[:, 0].sin()).square().mean() + u.square().mean()


class Penalty(nn.Module):
    """The gradient penalty of a critic."""

    def __init__(self):
        super().__init__()
        self.critic = nn.Sequential(
            *(nn.Conv2d(1, 2, 2, padding=1), nn.LeakyReLU(), nn.GroupNorm(1, 2), nn.MaxPool2d(2)),
            *(nn.Conv2d(2, 2, 2, stride=2, padding=1), nn.GELU(), nn.AvgPool2d(2, 1, 1), nn.ReLU()),
            *(nn.Flatten(), nn.LayerNorm(18), nn.Softplus(), nn.Linear(18, 1)),
        )

    def forward(self, x):
        image = x[None, None].requires_grad_()
        score = F.logsigmoid(self.critic(image)).sum()
        return (torch.autograd.grad(score, image, create_graph=True)[0].norm() - 1) ** 2 + score


def test_modules():
    torch.manual_seed(0)
    for model in Poisson(), Penalty():
        program, parameters = export(model, (X,)), list(model.parameters())
        loss = model(X.clone())
        want = [loss, *torch.autograd.grad(loss, parameters)]
        assert_close(run(program, f"mode=value_and_grad {program.wrt}", *parameters, X), want)
