"""Smooth functions, in forms that have their derivatives at every point and to every order.

The usual stable forms have kinks that cancel, in `abs` and `max`, and the derivatives at those do
not. Here one comparison picks a side, and each side is the function itself up to the boundary.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch._decomp.decompositions import apply_loss_reduction, pw_cast_for_int_to_real

from tensorad.torch._capture.own_ops import apply, detach

aten = torch.ops.aten
MEAN = 1
# sin(x)/x in powers of x², to the precision of f64 for |x| < 1.
SINC_SERIES = [(-1) ** k / math.factorial(2 * k + 1) for k in range(12)]


def log_sigmoid(x: Any) -> Any:
    is_negative = x < 0
    return torch.where(is_negative, x, 0) - torch.where(is_negative, x, -x).exp().log1p()


def log_sigmoid_forward(x: Any) -> tuple[Any, Any]:
    """The second result is only for PyTorch's own backward pass."""
    return log_sigmoid(x), torch.zeros_like(x)


def add_logs(a: Any, b: Any, log_base: float = 1) -> Any:
    is_first = a >= b
    high, low = torch.where(is_first, a, b), torch.where(is_first, b, a)
    # Two equal infinities have no difference.
    gap = torch.where(high.isinf() & (a == b), 0, low - high)
    return high + (gap * log_base).exp().log1p() / log_base


def elu(x: Any, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Any:
    is_positive = x > 0
    exponent = torch.where(is_positive, 0, x) * input_scale
    # `expm1` takes four times as long, for digits that an activation in f32 does not need.
    below = exponent.expm1() if x.dtype == torch.float64 else exponent.exp() - 1
    return scale * torch.where(is_positive, x, alpha * below)


def gelu(x: Any, approximate: str = "none") -> Any:
    """torch-mlir rounds the constants of the form by tanh."""
    if approximate == "tanh":
        return 0.5 * x * (1 + (math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)).tanh())
    return NotImplemented


def sinc(x: Any) -> Any:
    """Near 0 the derivatives of the quotient cancel to nothing, and those of the series do not."""
    angle = math.pi * x
    is_near = angle.abs() < 1
    near, far = torch.where(is_near, angle, 0), torch.where(is_near, 1, angle)
    square, series = near * near, SINC_SERIES[-1]
    for coefficient in reversed(SINC_SERIES[:-1]):
        series = square * series + coefficient
    return torch.where(is_near, series, far.sin() / far)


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


def huber(x: Any, target: Any, reduction: int, width: float, slope: float) -> Any:
    """A parabola within `width` of the target, and beyond it a line of that `slope`."""
    error = x - target
    loss = slope * (error.abs() - 0.5 * width)
    if width:
        loss = torch.where(error.abs() < width, 0.5 * slope / width * error * error, loss)
    return apply_loss_reduction(loss, reduction)


def huber_loss(x: Any, target: Any, reduction: int = MEAN, delta: float = 1) -> Any:
    return huber(x, target, reduction, delta, delta)


def smooth_l1_loss(x: Any, target: Any, reduction: int = MEAN, beta: float = 1) -> Any:
    return huber(x, target, reduction, beta, 1)


def vector_norm(
    x: Any, ord: float | None = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Any:
    """An even power needs no `abs`, which would flatten it at each element that is 0."""
    if x.is_complex():
        return NotImplemented
    result_type = dtype or x.dtype
    x = x.to(torch.promote_types(result_type, torch.float32))
    dims = [dim] if isinstance(dim, int) else list(dim or range(x.dim()))
    if ord is None or ord == 2:
        norm = (x * x).sum(dims, keepdim).sqrt()
    elif ord == 0:
        norm = (x != 0).to(x.dtype).sum(dims, keepdim)
    elif math.isinf(ord):
        norm = (torch.amax if ord > 0 else torch.amin)(x.abs(), dims, keepdim)
    elif ord == 1:
        norm = x.abs().sum(dims, keepdim)
    else:
        norm = (x if ord % 2 == 0 else x.abs()).pow(ord).sum(dims, keepdim).pow(1 / ord)
    return norm.to(result_type)


def get_smooth_forms() -> dict[Any, Callable[..., Any]]:
    # These take their operands to one float type, of at least 32 bits.
    elementwise = {
        aten.elu.default: elu,
        aten.erfc.default: partial(apply, "erfc"),
        aten.gelu.default: gelu,
        aten.huber_loss.default: huber_loss,
        aten.hypot.default: hypot,
        aten.leaky_relu.default: lambda x, slope=0.01: torch.where(x > 0, x, x * slope),
        aten.log_sigmoid_forward.default: log_sigmoid_forward,
        aten.logaddexp.default: add_logs,
        aten.logaddexp2.default: partial(add_logs, log_base=math.log(2)),
        aten.sinc.default: sinc,
        aten.smooth_l1_loss.default: smooth_l1_loss,
    }
    for overload in ("Tensor", "Scalar_Self", "Scalar_Other"):
        elementwise[getattr(aten.xlogy, overload)] = partial(times_log, torch.log)
    for overload in ("default", "self_scalar", "other_scalar"):
        elementwise[getattr(aten.special_xlog1py, overload)] = partial(times_log, torch.log1p)
    norms = ("Scalar", "ScalarOpt_dim", "ScalarOpt_dtype", "ScalarOpt_dim_dtype")
    return {
        **{op: pw_cast_for_int_to_real(form) for op, form in elementwise.items()},
        **{getattr(aten.norm, overload): vector_norm for overload in norms},
        aten.linalg_vector_norm.default: vector_norm,
        aten.linalg_norm.default: torch._refs.linalg.norm,
        aten.linalg_norm.ord_str: torch._refs.linalg.norm,
    }
