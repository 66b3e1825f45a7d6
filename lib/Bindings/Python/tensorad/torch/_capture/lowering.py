"""Takes an exported program to linalg, through torch-mlir."""

import re
from typing import Any

import torch
from torch_mlir import fx, ir
from torch_mlir.passmanager import PassManager

from tensorad.export.program import ExportError

from . import own_ops
from .loops import define_loops

TO_LINALG = """builtin.module(
    torchdynamo-export-to-torch-backend-pipeline,
    torch-backend-to-linalg-on-tensors-backend-pipeline
)"""
LAST_PASS = "torch-verify-linalg-on-tensors-backend-contract"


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
            ops = re.findall(r"torch\.((?:aten|prims?)\.\w+)", str(error))
            raise ExportError(
                f"torch-mlir cannot lower {(ops or ['the model'])[0]} to linalg"
            ) from error
        own_ops.define_rules(module)
        own_ops.define_refusals(module)
        define_loops(module)
    return str(module)
