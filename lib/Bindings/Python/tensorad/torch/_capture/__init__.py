"""Exports a PyTorch module or function."""

from collections.abc import Sequence
from typing import Any

import torch
from torch._export.utils import _compiling_state_context
from torch.nn.utils.stateless import _reparametrize_module

from tensorad.export.program import ExportError, Program
from tensorad.torch._lowering import lower_graph

from .callers import explain, warn
from .interception import warn_of_hook
from .lazy import initialize
from .operands import has_tangents
from .state import restoring
from .tracing import Trace, trace
from .trees import get_named, map_named

aten = torch.ops.aten
COPIES = (aten.clone.default, aten.alias.default, torch.ops.tensorad.detach.default)


def to_numpy(x: Any) -> Any:
    return (x.float() if x.dtype == torch.bfloat16 else x).numpy(force=True)


def get_origin(node: Any) -> Any:
    while node.target in COPIES:
        node = node.args[0]
    return node


def keep_changed(traced: Trace, positions: Sequence[int]) -> None:
    """The function's last results are the final values of these arguments. Keeps the new ones."""
    graph = traced.graph.graph
    output, arguments = graph.output_node(), graph.find_nodes(op="placeholder")
    results = output.args[0][: len(output.args[0]) - len(traced.written)]
    count = len(results) - len(positions)
    finals = zip(results[count:], positions, strict=True)
    output.args = (
        (*results[:count], *(x for x, i in finals if get_origin(x) is not arguments[i])),
    )


def warn_of_hooks(module: Any, tensors: Sequence[Any]) -> None:
    tables = [x._backward_hooks or {} for x in tensors]
    for part in module.modules():
        tables += [part._backward_hooks, part._backward_pre_hooks]
    for hook in (hook for table in tables for hook in table.values()):
        warn_of_hook(hook)


def check_batch(traced: Trace, positions: Sequence[int], names: Sequence[str]) -> None:
    arguments = traced.graph.graph.find_nodes(op="placeholder")
    for i in positions:
        size = arguments[i].meta["val"].shape[0]
        if isinstance(size, int) or size.node.expr.is_Integer:
            raise ExportError(
                f"the first size of {names[i]} cannot vary, since the model needs it to be {size}"
            )


def export_torch(model: Any, inputs: Sequence[Any], dynamic_batch: bool) -> Program:
    """`model` is a module, a method of one, or a function whose first input is its parameters.

    The arguments are the module's trainable parameters, its frozen ones, its buffers, and the
    tensors in `inputs`. The results are the model's, then the new values of the buffers that it
    writes, and then those of the parameters that it writes.
    """
    module: Any = model if isinstance(model, torch.nn.Module) else getattr(model, "__self__", None)
    is_function = not isinstance(module, torch.nn.Module)
    if is_function:
        module = torch.nn.Module()
    try:
        initialize(module, lambda: model(*inputs))
    except Exception as error:
        raise explain(error) from error
    trainable = {name: x for name, x in module.named_parameters() if x.requires_grad}
    parameters = trainable | dict(module.named_parameters())
    state = parameters | dict(module.named_buffers())
    given = [get_named(f"input{i}", tree) for i, tree in enumerate(inputs)]
    named = [*state.items(), *(pair for pairs in given for pair in pairs)]
    names, tensors = [name for name, _ in named], [x for _, x in named]
    if len(set(names)) < len(names):
        raise ExportError(f"two arguments are named {max(names, key=names.count)}")
    warn_of_hooks(module, tensors)

    num_parameters = len(given[0]) if is_function and given else len(trainable)
    for i, x in enumerate(tensors[:num_parameters]):
        if has_tangents(x) and not x.requires_grad:
            tensors[i] = x.detach().requires_grad_()
    returned = [*range(len(parameters), len(state)), *range(len(parameters))]
    examples = range(max(len(state), num_parameters), len(tensors)) if dynamic_batch else ()
    batched = [i for i in examples if tensors[i].dim()]

    def call(*values: Any) -> list[Any]:
        held, rest = dict(zip(state, values, strict=False)), iter(values[len(state) :])
        arguments = [map_named(lambda *_: next(rest), "", tree) for tree in inputs]
        # Afterwards `held` has the tensors that the module then holds.
        with _reparametrize_module(module, held, tie_weights=True):
            results = [x for _, x in get_named("", model(*arguments))]
        return [*results, *(held[names[i]] for i in returned)]

    # Libraries ask `torch.compiler.is_compiling()`, and then avoid code that reads values.
    with restoring(module), torch.enable_grad(), _compiling_state_context():
        traced = trace(call, tensors, names=names, batched=batched, any_derivative=True)
    check_batch(traced, batched, names)
    keep_changed(traced, returned)
    text = lower_graph(traced.graph)
    if "@global_seed" in text:
        message = "the model draws random numbers, and will draw the same in each run of tensor-run"
        warn(message, getattr(model, "forward", model))
    return Program(text, dict(zip(names, map(to_numpy, tensors), strict=True)), num_parameters)
