"""Smooth functions, in forms that have their derivatives at every point and to every order.

The usual stable forms have kinks that cancel, in `abs` and `max`, and the derivatives at those do
not. Here one comparison picks a side, and each side is the function itself up to the boundary.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch._decomp.decompositions import apply_loss_reduction

from .registry import aten, decomposes, detach

MEAN = 1
# sin(x)/x in powers of x², to the precision of f64 for |x| < 1.
SINC_SERIES = [(-1) ** k / math.factorial(2 * k + 1) for k in range(12)]


def log_sigmoid(x: Any) -> Any:
    is_negative = x < 0
    return torch.where(is_negative, x, 0) - torch.where(is_negative, x, -x).exp().log1p()


@decomposes(aten.log_sigmoid_forward.default, in_floats=True)
def log_sigmoid_forward(x: Any) -> tuple[Any, Any]:
    """The second result is only for PyTorch's own backward pass."""
    return log_sigmoid(x), torch.zeros_like(x)


@decomposes(aten.log_sigmoid_backward.default, in_floats=True)
def log_sigmoid_backward(cotangent: Any, x: Any, _: Any) -> Any:
    return cotangent * (-x).sigmoid()


@decomposes(aten.logaddexp.default, in_floats=True)
def add_logs(a: Any, b: Any, log_base: float = 1) -> Any:
    is_first = a.real >= b.real
    high, low = torch.where(is_first, a, b), torch.where(is_first, b, a)
    # Two equal infinities have no difference.
    gap = torch.where(high.isinf() & (a == b), 0, low - high)
    return high + (gap * log_base).exp().log1p() / log_base


decomposes(aten.logaddexp2.default, in_floats=True)(partial(add_logs, log_base=math.log(2)))


@decomposes(aten.elu.default, in_floats=True)
def elu(x: Any, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Any:
    is_positive = x > 0
    exponent = torch.where(is_positive, 0, x) * input_scale
    # `expm1` takes four times as long, for digits that an activation in f32 does not need.
    below = exponent.expm1() if x.dtype == torch.float64 else exponent.exp() - 1
    return scale * torch.where(is_positive, x, alpha * below)


@decomposes(aten.gelu.default, in_floats=True)
def gelu(x: Any, approximate: str = "none") -> Any:
    if approximate == "tanh":
        return 0.5 * x * (1 + (math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)).tanh())
    return 0.5 * x * (1 + (x * math.sqrt(0.5)).erf())


@decomposes(aten.sinc.default, in_floats=True)
def sinc(x: Any) -> Any:
    """Near 0 the derivatives of the quotient cancel to nothing, and those of the series do not."""
    angle = math.pi * x
    is_near = angle.abs() < 1
    near, far = torch.where(is_near, angle, 0), torch.where(is_near, 1, angle)
    square, series = near * near, SINC_SERIES[-1]
    for coefficient in reversed(SINC_SERIES[:-1]):
        series = square * series + coefficient
    return torch.where(is_near, series, far.sin() / far)


@decomposes(aten.hypot.default, in_floats=True)
def hypot(x: Any, y: Any) -> Any:
    """In units of the larger operand, the squares neither overflow nor vanish."""
    larger = detach(torch.maximum(x.abs(), y.abs()))
    unit = torch.where((larger > 0) & (larger < math.inf), larger, 1)
    length = unit * ((x / unit).square() + (y / unit).square()).sqrt()
    return torch.where(x.isinf() | y.isinf(), math.inf, length)


def times_log(log: Callable[[Any], Any], x: Any, y: Any) -> Any:
    """x·log y, which is 0 at x = 0 whatever the logarithm, and still has a slope there."""
    like = x if torch.is_tensor(x) else y
    x, y = (z if torch.is_tensor(z) else torch.full_like(like, z) for z in (x, y))
    logarithm = log(y)
    is_undefined = (x == 0) & (y == y) & ~(logarithm.abs() < math.inf)
    return x * torch.where(is_undefined, 0, logarithm)


for overload in (aten.xlogy.Tensor, aten.xlogy.Scalar_Self, aten.xlogy.Scalar_Other):
    decomposes(overload, in_floats=True)(partial(times_log, torch.log))
for name in ("default", "self_scalar", "other_scalar"):
    decomposes(getattr(aten.special_xlog1py, name), in_floats=True)(partial(times_log, torch.log1p))


def huber(x: Any, target: Any, reduction: int, width: float, slope: float) -> Any:
    """A parabola within `width` of the target, and beyond it a line of that `slope`."""
    error = x - target
    loss = slope * (error.abs() - 0.5 * width)
    if width:
        loss = torch.where(error.abs() < width, 0.5 * slope / width * error * error, loss)
    return apply_loss_reduction(loss, reduction)


@decomposes(aten.huber_loss.default, in_floats=True)
def huber_loss(x: Any, target: Any, reduction: int = MEAN, delta: float = 1) -> Any:
    return huber(x, target, reduction, delta, delta)


@decomposes(aten.smooth_l1_loss.default, in_floats=True)
def smooth_l1_loss(x: Any, target: Any, reduction: int = MEAN, beta: float = 1) -> Any:
    return huber(x, target, reduction, beta, 1)
