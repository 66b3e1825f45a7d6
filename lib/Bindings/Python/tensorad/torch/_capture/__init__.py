"""Exports a PyTorch module."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.export.graph_signature import OutputKind
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode
from torch.nn.attention import SDPBackend, sdpa_kernel

from tensorad.export.program import ExportError, Program
from tensorad.torch import _decompositions

from .callers import warn
from .custom_functions import guarding_custom_functions
from .derivatives import KeepDerivatives
from .lazy import initialize
from .lowering import lower_to_linalg
from .operands import get_tensors
from .rehearsal import rehearse, warn_of_hook
from .sharing import take_view
from .state import restoring

aten = torch.ops.aten
COPIES = (aten.clone.default, aten.alias.default, torch.ops.tensorad.detach.default)


def to_numpy(x: Any) -> Any:
    return (x.float() if x.dtype == torch.bfloat16 else x).numpy()


def get_origin(node: Any) -> Any:
    while node.target in COPIES:
        node = node.args[0]
    return node


def drop_unchanged(program: Any, positions: Sequence[int]) -> None:
    """The last results are the final values of these arguments. Keeps those that were written."""
    graph, signature = program.graph, program.graph_signature
    output = graph.output_node()
    kinds = (spec.kind for spec in signature.output_specs)
    results = [
        x for x, kind in zip(output.args[0], kinds, strict=True) if kind == OutputKind.USER_OUTPUT
    ]
    count = len(results) - len(positions)
    finals = zip(results[count:], positions, strict=True)
    changed = [x for x, i in finals if get_origin(x).name != signature.user_inputs[i]]
    output.args = ((*results[:count], *changed),)
    graph.eliminate_dead_code()


def export_torch(module: Any, inputs: Sequence[Any], dynamic_batch: bool) -> Program:
    """The arguments are the trainable parameters, the frozen ones, the buffers and `inputs`.

    The results are the module's, then the new values of the buffers that it writes, and then those
    of the parameters that it writes.
    """
    if not all(map(torch.is_tensor, inputs)):
        raise ExportError("every example input of a PyTorch module must be a tensor")
    initialize(module, inputs)
    trainable = {name: x for name, x in module.named_parameters() if x.requires_grad}
    parameters = trainable | dict(module.named_parameters())
    state = parameters | dict(module.named_buffers())
    named_inputs = {f"input{i}": x for i, x in enumerate(inputs)}
    originals = [*state.values(), *inputs]
    returned = [*range(len(parameters), len(state)), *range(len(parameters))]

    def call(values: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """The results, and the tensors that the module then holds."""
        held = dict(zip(state, values, strict=False))
        results = torch.func.functional_call(module, held, tuple(values[len(state) :]))
        return get_tensors(results), list(held.values())

    with restoring(module), torch.enable_grad():
        findings = rehearse(lambda values: call(values)[0], state, named_inputs)
    for part in module.modules():
        for hook in (*part._backward_hooks.values(), *part._backward_pre_hooks.values()):
            warn_of_hook(hook)
    mode = KeepDerivatives(findings.answers)

    def forward(_: Any, *arguments: Any) -> tuple[Any, ...]:
        # An export would return an argument that is written to, before all the results.
        values = [x.clone() for x in arguments]
        for own, traced in zip(state.values(), values, strict=False):
            mode.add_stand_in(own, traced)
        bases = dict(zip(map(id, originals), values, strict=True))
        for own in findings.views:
            mode.add_stand_in(own, take_view(own, bases[id(own._base)]))
        # Any other tensor is a constant, and a trace would write to the user's own.
        for own in findings.written:
            mode.add_stand_in(own, torch.empty(own.shape, dtype=own.dtype).copy_(own.detach()))
        with mode, guarding_custom_functions(mode.make_guard):
            results, held = call(values)
        findings.answers.check_replayed()
        return tuple(map(mode.read, [*results, *(held[i] for i in returned)]))

    # Were `module` a part of what is exported, its parameters would become constants.
    function = type("Function", (torch.nn.Module,), {"forward": forward})()
    arguments = tuple(x.detach() for x in originals)
    shapes = torch.export.ShapesCollection()
    for x in arguments[len(state) :]:
        if dynamic_batch and x.dim():
            shapes[x] = {0: torch.export.Dim.DYNAMIC}

    try:
        # The fused attention has other strides than its decomposition, which breaks a later view.
        with restoring(module), sdpa_kernel(SDPBackend.MATH), torch.enable_grad():
            program = torch.export.export(function, arguments, dynamic_shapes=shapes)
            mode.mark_graph(program)
            program = program.run_decompositions(_decompositions.get_decompositions())
        drop_unchanged(program, returned)
        text = lower_to_linalg(program)
    except ExportError:
        raise
    except GuardOnDataDependentSymNode as error:
        raise ExportError(
            "Python code depends on a tensor's value, which a trace cannot know"
        ) from error
    except Exception as error:
        # The module has just run, so the fault is not the user's.
        reason = str(error).strip().partition("\n")[0]
        if mode.calls_autograd and "fake tensor" in reason:
            reason = (
                "it cannot trace autograd inside forward through an op whose gradient needs the "
                "op's own result, such as tanh or exp; export the function, and let --derive take "
                "that derivative too"
            )
        raise ExportError(f"PyTorch cannot export the module: {reason}") from error
    if "@global_seed" in text:
        message = "the model draws random numbers, and will draw the same in each run of tensor-run"
        warn(message, module.forward)
    names = [*state, *named_inputs]
    return Program(text, dict(zip(names, map(to_numpy, arguments), strict=True)), len(trainable))
