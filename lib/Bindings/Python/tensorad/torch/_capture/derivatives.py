"""Keeps what only PyTorch's autograd sees, and an export would drop."""

import sys
from collections import OrderedDict
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.fx.traceback import annotate
from torch.overrides import TorchFunctionMode, _pop_mode_temporarily, redispatch_function
from torch.utils.hooks import RemovableHandle
from torch.utils.weak import WeakIdKeyDictionary

from tensorad.export.program import ExportError

from .aliases import Aliases, get_storage
from .constructors import CONSTRUCTORS, construct
from .operands import (
    DIFFERENTIATING,
    assigns_data,
    get_tensors,
    get_uncounted_writes,
    get_version,
    is_functional,
    is_traced,
    map_tensors,
    unbatch,
)
from .own_ops import detach, overwrite, refuse
from .pooling import sum_pool
from .questions import Answers, is_question

aten = torch.ops.aten
DETACHING = (
    *(torch.detach, Tensor.detach, aten.detach, aten.detach.default),
    Tensor.data.__get__,
)
COPYING = (torch.detach_copy, Tensor.__deepcopy__)
LEAVING = (Tensor.numpy, Tensor.__array__, Tensor.__dlpack__)
RESHAPING_IN_PLACE = {
    f"{name}_"
    for name in ("as_strided", "squeeze", "swapaxes", "swapdims", "t", "transpose", "unsqueeze")
}
LP_POOLS = {getattr(torch.nn.functional, f"lp_pool{rank}d"): rank for rank in (1, 2, 3)}
# These need no detached operand.
QUERIES = (Tensor.dim, Tensor.size, Tensor.shape.__get__, Tensor.dtype.__get__)
# Marks the nodes of a call in which autograd detaches what it saves, and restores its derivative.
UNDER_AUTOGRAD = "under_autograd"


def embedding(
    weight: Any,
    indices: Any,
    padding_idx: int = -1,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Any:
    if scale_grad_by_freq:
        raise ExportError("an embedding's scale_grad_by_freq would be lost")
    rows = torch.embedding(weight, indices, padding_idx, False, sparse)
    if padding_idx < 0:
        return rows
    return torch.where((indices == padding_idx).unsqueeze(-1), detach(rows), rows)


def instance_norm(x: Any, weight: Any, bias: Any, mean: Any, variance: Any, *rest: Any) -> Any:
    """PyTorch writes the running statistics back even where it only reads them."""
    use_input_statistics = rest[0]
    if not use_input_statistics:
        mean, variance = mean.clone(), variance.clone()
    return torch.instance_norm(x, weight, bias, mean, variance, *rest)


REPLACEMENTS: dict[Any, Callable[..., Any]] = {
    **dict.fromkeys((torch.embedding, aten.embedding, aten.embedding.default), embedding),
    torch.instance_norm: instance_norm,
}


class KeepDerivatives(TorchFunctionMode):  # type: ignore[misc, unused-ignore]
    """Traces each op with the derivative that autograd would give it."""

    def __init__(self, answers: Answers) -> None:
        super().__init__()
        self.answers = answers
        self.aliases = Aliases()
        self.stand_ins = WeakIdKeyDictionary()
        # What a tensor has become, by `detach_` or by an assignment to its `data`.
        self.rebound = WeakIdKeyDictionary()
        # Whether a parameter requires a gradient now. No traced tensor really does.
        self.is_trained = WeakIdKeyDictionary()
        # The storages that are detached under `vmap`, where `aliases` cannot link them.
        self.unlinked: set[Any] = set()
        self.calls_autograd = False
        self.creates_graph = False  # Whether the last such call did.

    def add_stand_in(self, own: Any, traced: Any) -> None:
        """Wherever the model reaches the user's `own` tensor, as by a closure, it gets `traced`."""
        self.stand_ins[own] = traced
        if own.requires_grad:
            self.is_trained[traced] = True

    def read(self, x: Any) -> Any:
        """The traced tensor that has the present values of `x`."""
        x = self.stand_ins.get(x, x)
        x = self.rebound.get(x, x)
        if is_traced(x):
            self.aliases.pull(x)
        return x

    def get_operand(self, x: Any, has_grad: bool) -> Any:
        has_grad = has_grad and self.is_trained.get(self.stand_ins.get(x, x), True)
        x = self.read(x)
        if not has_grad and unbatch(x) is not x and x.is_floating_point():
            self.unlinked.add(get_storage(unbatch(x)))
            return x.detach()
        if has_grad or not is_traced(x) or not x.is_floating_point() or x.constant is not None:
            return x
        return self.aliases.detach(x)

    def run(self, function: Callable[..., Any], args: Any, kwargs: Any, has_grad: bool) -> Any:
        """Without `has_grad`, an op runs on detached aliases of its operands."""
        operands: dict[int, tuple[Any, Any, int]] = {}

        def convert(x: Any) -> Any:
            if id(x) not in operands:
                operand = self.get_operand(x, has_grad)
                operands[id(x)] = x, operand, get_version(unbatch(operand))
            return operands[id(x)][1]

        args, kwargs = map_tensors(convert, (args, kwargs))
        if function in CONSTRUCTORS:
            result = construct(function, args, kwargs)
        else:
            is_recorded = any(operand.requires_grad for _, operand, _ in operands.values())
            is_cut = function in (*DETACHING, *COPYING, Tensor.detach_, torch.detach_)
            with annotate({UNDER_AUTOGRAD: True}) if is_recorded and not is_cut else nullcontext():
                result = REPLACEMENTS.get(function, function)(*args, **kwargs)
        torch.autograd.graph.increment_version(get_uncounted_writes(function.__name__, args))
        for _, operand, version in operands.values():
            if is_traced(held := unbatch(operand)) and held._version != version:
                if get_storage(held) in self.unlinked:
                    raise ExportError("cannot follow a write to a tensor that is detached in vmap")
                self.aliases.push(operand)
        # An op that returns its operand returns the model's own tensor.
        given = {id(operand): x for x, operand, _ in operands.values()}
        return map_tensors(lambda x: given.get(id(x), x), result)

    def assign_data(self, x: Any, data: Any) -> None:
        old, data = self.read(x), self.read(data)
        if old.is_floating_point() and (old.shape, old.dtype) == (data.shape, data.dtype):
            self.rebound[x] = self.aliases.link(data, overwrite(old, data))
        else:
            self.rebound[x] = self.aliases.detach(data)

    def differentiate(self, function: Any, args: Any, kwargs: Any) -> Any:
        """A call of autograd by the model. Without `create_graph`, the gradients are constants."""
        self.calls_autograd, self.creates_graph = True, bool(kwargs.get("create_graph"))
        ends = args[:2] if function is torch.autograd.grad else args[0]
        if not all(self.read(y).requires_grad for y in get_tensors(ends)):
            raise ExportError(
                "autograd inside forward can differentiate only by a tensor on which forward "
                "calls requires_grad_(), and not by a parameter"
            )
        gradients = self.run(function, args, kwargs, True)
        if self.creates_graph:
            return gradients
        # A seed that no op changes comes back as it is.
        seeds = set(map(id, get_tensors(kwargs)))
        return map_tensors(lambda x: x if id(x) in seeds else detach(x), gradients)

    def make_guard(self, operands: list[Any], reason: str) -> Callable[[Any], Any]:
        """What makes the derivative of a result by `operands`, as they are now, an error."""
        with _pop_mode_temporarily():
            traced = [x for x in (self.get_operand(x, True) for x in operands) if is_traced(x)]
            if not (traced := [x for x in traced if x.constant is None]):
                return lambda result: result
            zero = refuse(traced, reason)
            versions = {id(x): self.read(x)._version for x in operands}

        def guard(result: Any) -> Any:
            with _pop_mode_temporarily():
                value, term = self.read(result), zero.to(result.dtype)
                if id(result) in versions and versions[id(result)] != value._version:
                    return self.run(Tensor.sub_, (result, term), {}, True)
                return self.aliases.link(value, value - term) if is_traced(value) else value - term

        return guard

    def dispatch(self, function: Any, args: Any, kwargs: Any, has_grad: bool) -> Any:
        first = args[0] if args else kwargs.get("input")
        x = self.stand_ins.get(first, first) if torch.is_tensor(first) else None
        name = getattr(function, "__name__", "")
        if function in DIFFERENTIATING:
            return self.differentiate(function, args, kwargs)
        if x is None:
            return self.run(function, args, kwargs, has_grad)
        if assigns_data(function, args):
            self.assign_data(x, args[1])
            return first
        if function in DETACHING and unbatch(x) is not x and x.is_floating_point():
            return self.get_operand(x, False)
        if not is_traced(self.read(x)):
            return self.run(function, args, kwargs, has_grad)
        if function in LEAVING:
            raise ExportError(f"{name}() takes a tensor out of PyTorch, where no trace can follow")
        if function in (Tensor.register_hook, Tensor.retain_grad) and not x.requires_grad:
            return RemovableHandle(OrderedDict()) if function is Tensor.register_hook else None
        if function == Tensor.grad.__get__ and not self.creates_graph:
            return map_tensors(self.aliases.detach, self.read(x).grad)
        if function in DETACHING:
            return self.aliases.detach(self.read(x))
        if function in COPYING:
            return detach(self.read(x)).clone()
        if function in (Tensor.detach_, torch.detach_):
            self.rebound[x] = self.aliases.detach(self.read(x))
            return first
        if x in self.is_trained:
            if function == Tensor.requires_grad.__get__:
                return self.is_trained[x]
            if function in (Tensor.requires_grad_, Tensor.requires_grad.__set__):
                self.is_trained[x] = args[1] if args[1:] else kwargs.get("requires_grad", True)
                return first
        if name in RESHAPING_IN_PLACE:
            function(self.read(x), *args[1:], **kwargs)
            return first
        return self.run(function, args, kwargs, has_grad or function in QUERIES)

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if is_question(function, caller := sys._getframe(1)):
            return self.answers.replay(caller)
        if is_functional(function):
            with self:
                if function in LP_POOLS and args[1] == 1:
                    return sum_pool(args[0], args[2], LP_POOLS[function], **kwargs)
                return redispatch_function(function, types, args, kwargs)
        has_grad = torch.is_grad_enabled()
        # An inference tensor would not count its writes.
        with torch.inference_mode(False) if torch.is_inference_mode_enabled() else nullcontext():
            return self.dispatch(function, args, kwargs, has_grad)

    def mark_graph(self, program: Any) -> None:
        """Detaches where C++ does out of sight: in `Variable(x)`, and for a tensor as a number."""
        for module in program.graph_module.modules():
            for node in list(module.graph.nodes):
                is_saved = UNDER_AUTOGRAD in node.meta.get("custom", {})
                targets = [aten.item.default, *([] if is_saved else [aten.detach.default])]
                if node.target in targets and node.args[0].meta["val"].is_floating_point():
                    with module.graph.inserting_before(node):
                        cut = module.graph.call_function(
                            torch.ops.tensorad.detach.default, node.args
                        )
                    cut.meta = dict(node.args[0].meta)
                    node.args = (cut,)
            module.recompile()
