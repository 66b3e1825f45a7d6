"""Exports a PyTorch module through torch-mlir."""

from collections.abc import Sequence
from typing import Any

import torch
from program import ExportError, Program
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._pytree import tree_leaves
from torch_mlir import fx, ir
from torch_mlir.passmanager import PassManager

from . import own_ops
from .decompositions import get_decompositions
from .derivatives import KeepDetached, refuse_custom_functions

TO_LINALG = """builtin.module(
    torchdynamo-export-to-torch-backend-pipeline,
    torch-backend-to-linalg-on-tensors-backend-pipeline
)"""
LAST_PASS = "torch-verify-linalg-on-tensors-backend-contract"


def to_numpy(x: Any) -> Any:
    return (x.float() if x.dtype == torch.bfloat16 else x).numpy()


def copy_constants(program: Any) -> None:
    """torch-mlir cannot import a list of indices that holds a constant tensor."""
    graph = program.graph
    placeholders = graph.find_nodes(op="placeholder")
    for node in placeholders:
        if node.name in program.graph_signature.inputs_to_lifted_tensor_constants:
            with graph.inserting_after(placeholders[-1]):
                copy = graph.call_function(torch.ops.aten.clone.default, (node,))
            copy.meta = dict(node.meta)
            node.replace_all_uses_with(copy, lambda user, copy=copy: user is not copy)


def lower_to_linalg(program: Any) -> str:
    program = program.run_decompositions(get_decompositions())
    copy_constants(program)
    module = fx.export_and_import(program, output_type="raw", decomposition_table={})
    with module.context:
        # The last pass only checks, and knows nothing of `tad`.
        passes = PassManager.parse(str(PassManager.parse(TO_LINALG)).replace(f",{LAST_PASS}", ""))
        # This loads the dialects that the new ops belong to.
        passes.run(ir.Module.parse("").operation)
        own_ops.lower(module)
        try:
            passes.run(module.operation)
        except ir.MLIRError as error:
            raise ExportError("torch-mlir cannot lower the model to linalg") from error
    return str(module)


def export_torch(module: Any, inputs: Sequence[Any], dynamic_batch: bool) -> Program:
    """The arguments are the trainable parameters, the frozen ones, the buffers and `inputs`.

    The results are the module's, then the new values of the buffers that it updates.
    """
    trainable = {name: x for name, x in module.named_parameters() if x.requires_grad}
    buffers = dict(module.named_buffers())
    state = trainable | dict(module.named_parameters()) | buffers

    def call(values: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
        # Batch normalization, for one, updates its buffers in place.
        given = {k: x.clone() if k in buffers else x for k, x in zip(state, values, strict=False)}
        with torch.enable_grad():
            results = torch.func.functional_call(module, given, tuple(values[len(state) :]))
        return [x for x in tree_leaves(results) if torch.is_tensor(x)], given

    results, after = call([*state.values(), *inputs])
    refuse_custom_functions(results)
    updated = [name for name, x in buffers.items() if not torch.equal(x, after[name])]

    def forward(_: Any, *values: Any) -> tuple[Any, ...]:
        with KeepDetached():
            results, given = call(values)
        return *results, *(given[name] for name in updated)

    # Were `module` a part of what is exported, its parameters would become constants.
    function = type("Function", (torch.nn.Module,), {"forward": forward})()
    arguments = tuple(x.detach() for x in [*state.values(), *inputs])
    shapes = torch.export.ShapesCollection()
    for x in arguments[len(state) :]:
        if dynamic_batch and x.dim():
            shapes[x] = {0: torch.export.Dim.DYNAMIC}
    # The fused attention has other strides than its decomposition, which breaks a later view.
    with sdpa_kernel(SDPBackend.MATH), torch.enable_grad():
        text = lower_to_linalg(torch.export.export(function, arguments, dynamic_shapes=shapes))
    names = [*state, *(f"input{i}" for i in range(len(inputs)))]
    return Program(text, dict(zip(names, map(to_numpy, arguments), strict=True)), len(trainable))
