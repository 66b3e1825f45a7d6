"""Calls of PyTorch's Python functions that never reach the dispatcher, or that a trace replaces."""

import math
import re
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, NoReturn

import torch
from torch import Tensor
from torch._C._functorch import is_functorch_wrapped_tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import _disable_current_modes

from tensorad.export.program import ExportError

from .callers import warn
from .constructors import CONSTRUCTORS, construct
from .control_flow import call_higher_order
from .covariance import corrcoef, cov
from .derivatives import KeepDerivatives
from .losses import LOSSES
from .operands import has_tangents, is_traced, map_tensors
from .sharing import StandIns

LEAVING = (Tensor.numpy, Tensor.__array__, Tensor.__dlpack__)
NORMS = re.compile(r"_?native_(batch|layer)_norm(?!_backward)|_batch_norm_(no|with)_update")


def instance_norm(x: Any, weight: Any, bias: Any, mean: Any, variance: Any, *rest: Any) -> Any:
    """PyTorch writes the running statistics back even where it only reads them."""
    use_input_statistics = rest[0]
    if not use_input_statistics:
        mean, variance = mean.clone(), variance.clone()
    return torch.instance_norm(x, weight, bias, mean, variance, *rest)


def tensor_split(*args: Any, **kwargs: Any) -> Any:
    if any(torch.is_tensor(y) and not y.dim() for y in (*args[1:], *kwargs.values())):
        raise ExportError("tensor_split() needs its number of sections as an int, not a tensor")
    return torch.tensor_split(*args, **kwargs)


def dropout(x: Any, p: float = 0.5, training: bool = True, inplace: bool = False) -> Any:
    """Under a trace, PyTorch draws another mask for complex numbers than it does eagerly."""
    if not x.is_complex():
        return torch.nn.functional.dropout(x, p, training, inplace)
    factors = torch.nn.functional.dropout(torch.ones_like(x.real), p, training)
    return x.mul_(factors) if inplace else x * factors


def make_lp_pool(rank: int) -> Callable[..., Any]:
    """PyTorch multiplies that of power 1 out as a sign times an absolute value."""
    pool, average = (getattr(torch.nn.functional, f"{kind}_pool{rank}d") for kind in ("lp", "avg"))

    def lp_pool(
        x: Any, p: Any, kernel_size: Any, stride: Any = None, ceil_mode: Any = False
    ) -> Any:
        if p != 1:
            return pool(x, p, kernel_size, stride, ceil_mode)
        kernel = [kernel_size] * rank if isinstance(kernel_size, int) else kernel_size
        return average(x, kernel, stride or kernel, 0, ceil_mode) * math.prod(kernel)

    return lp_pool


def run_layers(function: Any, x: Any, *args: Any) -> Any:
    """Under a trace, PyTorch leaves out the dropout between the layers of a recurrent network."""
    if not isinstance(args[2], bool):
        refuse_packing()
    state, weights, has_biases, count, p, training, is_bidirectional, is_batch_first = args
    if not (p and training):
        return function(x, *args)
    is_pair = not torch.is_tensor(state)
    states = zip(*(h.chunk(count) for h in (state if is_pair else [state])), strict=True)
    options = has_biases, 1, 0.0, training, is_bidirectional, False
    x, finals, each = x.transpose(0, 1) if is_batch_first else x, [], len(weights) // count
    for i, initial in enumerate(states):
        x = torch.dropout(x.contiguous(), p, True) if i else x
        own = weights[i * each : (i + 1) * each]
        x, *final = function(x, initial if is_pair else initial[0], own, *options)
        finals.append(final)
    return x.transpose(0, 1) if is_batch_first else x, *map(torch.cat, zip(*finals, strict=True))


def refuse_packing(*_: Any) -> NoReturn:
    raise ExportError("the sizes of a PackedSequence are data; run on the padded one, with a mask")


def describe(x: Any, *_: Any, **__: Any) -> str:
    return f"tensor(..., size={tuple(x.shape)}, dtype={x.dtype})"


REPLACEMENTS: dict[Any, Callable[..., Any]] = {
    **{getattr(torch.nn.functional, f"lp_pool{rank}d"): make_lp_pool(rank) for rank in (1, 2, 3)},
    **{f: partial(run_layers, f) for f in (torch.lstm, torch.gru, torch.rnn_tanh, torch.rnn_relu)},
    torch._pack_padded_sequence: refuse_packing,
    **LOSSES,
    torch.nn.functional.dropout: dropout,
    **dict.fromkeys((torch.tensor_split, Tensor.tensor_split), tensor_split),
    torch.instance_norm: instance_norm,
    **dict.fromkeys((torch.cov, Tensor.cov), cov),
    **dict.fromkeys((torch.corrcoef, Tensor.corrcoef), corrcoef),
    # As a symbolic number, it meets the code that follows branches.
    Tensor.__bool__: lambda x: bool(x.bool().item()),
    Tensor.tolist: lambda x: x.tolist(),
    Tensor.__repr__: describe,
    Tensor.__format__: describe,
    torch.detach_copy: lambda x: x.detach().clone(),
    Tensor.__deepcopy__: lambda x, _: x.detach().clone().requires_grad_(x.requires_grad),
}


def detach_statistics(results: Any) -> Any:
    """They have a derivative only as the operands of the norm's own backward op."""
    return results[0], *(x.detach() for x in results[1:])


def warn_of_hook(hook: Any = None) -> None:
    # Whether a hook changes its gradient shows only by running it, and most only watch.
    warn("a hook on a gradient is not exported, and will not change it", hook)


class Interception(TorchFunctionMode):  # type: ignore[misc, unused-ignore]
    def __init__(self, mode: KeepDerivatives, stand_ins: StandIns, drops_hooks: bool) -> None:
        super().__init__()
        self.mode, self.stand_ins, self.drops_hooks = mode, stand_ins, drops_hooks
        # Tensors whose new `data` has another shape or type.
        self.replaced: dict[Any, Any] = {}

    def convert(self, x: Any) -> Any:
        if not is_traced(x) and not is_functorch_wrapped_tensor(x):
            x = self.stand_ins.get(x)
        return self.replaced.get(x, x)

    def is_constant(self, x: Any) -> bool:
        is_own = not is_traced(x) and not is_functorch_wrapped_tensor(x)
        return is_own and self.stand_ins.is_constant(x)

    def assign_data(self, x: Any, data: Any) -> None:
        mode = self.mode
        if not is_traced(x) or not is_traced(data):
            raise ExportError("cannot follow an assignment to .data under torch.func")
        if (x.shape, x.dtype) != (data.shape, data.dtype) or not has_tangents(x):
            if x.requires_grad:
                raise ExportError(
                    "new data changes the shape or the type of a tensor with a gradient"
                )
            holders = [own for own, other in self.replaced.items() if other is x]
            self.replaced |= dict.fromkeys([x, *holders], data.detach())
            return
        mode.unrecorded.add(id(x), "an assignment to .data", mode.get_place())
        mode.before_op()
        with mode.below_autograd():
            old, new = mode.read(x), mode.read(data)
            mode.rebound[x] = mode.aliases.link(new, mode.aliases.overwrite(old, new))

    def call(self, function: Any, args: Any, kwargs: Any) -> Any:
        mode = self.mode
        if isinstance(function, torch._ops.HigherOrderOperator):
            with self:
                return call_higher_order(mode, function, args, kwargs)
        if function in CONSTRUCTORS:
            return construct(function, args, kwargs)
        if function in LEAVING:
            raise ExportError(
                f"{function.__name__}() takes a tensor out of PyTorch, where no trace can follow"
            )
        is_set = function is Tensor.set_ and len(args) == 2 and torch.is_tensor(args[1])
        if is_set or function == Tensor.data.__set__:
            self.assign_data(*args)
            return args[0]
        if function in (Tensor.detach_, torch.detach_) and is_traced(args[0]):
            mode.before_op()
            with mode.below_autograd():
                mode.rebound[args[0]] = mode.aliases.cut(mode.read(args[0]))
        if function is Tensor.register_hook:
            if not self.drops_hooks:
                raise ExportError("a hook on a gradient would be lost")
            warn_of_hook()
        name = getattr(function, "__name__", "")
        # Hugging Face's experts call this under a trace, and PyTorch's op otherwise.
        if name.startswith("grouped_mm_fallback"):
            return torch._grouped_mm(*args, **kwargs)
        results = REPLACEMENTS.get(function, function)(*args, **kwargs)
        is_norm = isinstance(results, tuple) and NORMS.match(name)
        return detach_statistics(results) if is_norm else results

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        # A traced tensor asks this of the fake one behind it.
        if function == Tensor.layout.__get__:
            return function(*args)
        if function in (*LEAVING, Tensor.tolist) and self.is_constant(args[0]):
            with _disable_current_modes():
                return function(*args, **kwargs or {})
        args, kwargs = map_tensors(self.convert, (args, kwargs or {}))
        if not torch.is_inference_mode_enabled():
            return self.call(function, args, kwargs)
        # Functionalization does not follow the views of inference tensors.
        with ExitStack() as stack:
            stack.enter_context(torch.inference_mode(False))
            stack.enter_context(torch.no_grad())
            return self.call(function, args, kwargs)
