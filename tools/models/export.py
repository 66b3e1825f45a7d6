#!/usr/bin/env python3
"""Exports a PyTorch module or a JAX function as linalg on tensors.

FILE.py:FUNCTION names a function that returns the model and a tuple of example inputs.
The program goes to NAME.mlir, and the values of all its arguments to NAME.npz.
"""

import argparse
import re
import runpy
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


class ExportError(Exception):
    pass


@dataclass
class Program:
    """A module with a function `@main`, and values for its arguments, the parameters first."""

    text: str
    arguments: dict[str, NDArray[Any]]
    num_parameters: int

    @property
    def wrt(self) -> str:
        """The option of `--tad-derive` that names the float parameters."""
        parameters = list(self.arguments.values())[: self.num_parameters]
        return "wrt=" + ",".join(str(i) for i, x in enumerate(parameters) if x.dtype.kind == "f")

    def save(self, name: Path) -> tuple[Path, Path]:
        program, arguments = Path(f"{name}.mlir"), Path(f"{name}.npz")
        name.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(self.text)
        np.savez(arguments, allow_pickle=False, **self.arguments)
        return program, arguments


def export_torch(module: Any, inputs: Sequence[Any]) -> Program:
    """The arguments are the trainable parameters, the frozen ones, the buffers and `inputs`.

    The results are the module's, then the new values of the buffers that it updates.
    """
    import torch
    from decompositions import get_decompositions
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils._pytree import tree_leaves
    from torch_mlir import fx

    trainable = {name: x for name, x in module.named_parameters() if x.requires_grad}
    buffers = dict(module.named_buffers())
    state = trainable | dict(module.named_parameters()) | buffers
    arguments = [x.detach() for x in [*state.values(), *inputs]]

    def call(values: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
        # Batch normalization, for one, updates its buffers in place.
        given = {k: x.clone() if k in buffers else x for k, x in zip(state, values, strict=False)}
        results = torch.func.functional_call(module, given, tuple(values[len(state) :]))
        return [x for x in tree_leaves(results) if torch.is_tensor(x)], given

    after = call(arguments)[1]
    updated = [name for name, x in buffers.items() if not torch.equal(x, after[name])]

    def forward(_: Any, *values: Any) -> tuple[Any, ...]:
        results, given = call(values)
        return *results, *(given[name] for name in updated)

    # Were `module` a part of what is exported, its parameters would become constants.
    function = type("Function", (torch.nn.Module,), {"forward": forward})()
    # The fused attention has other strides than its decomposition, which breaks a later view.
    with sdpa_kernel(SDPBackend.MATH):
        lowered = fx.export_and_import(
            function,
            *arguments,
            output_type="linalg-on-tensors",
            decomposition_table=get_decompositions(),
        )
    text = str(lowered)
    if foreign := sorted(set(re.findall(r"= (tm_tensor\.\w+)", text))):
        raise ExportError(f"torch-mlir has no lowering to linalg for {', '.join(foreign)}")
    names = [*state, *(f"input{i}" for i in range(len(inputs)))]
    values = {name: x.numpy() for name, x in zip(names, arguments, strict=True)}
    return Program(text, values, len(trainable))


def export_jax(function: Callable[..., Any], inputs: Sequence[Any]) -> Program:
    """The arguments are the leaves of `inputs`, whose first is the parameters as for `jax.grad`."""
    import jax
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir, passmanager
    from jaxlib.mlir.dialects import stablehlo

    source = jax.jit(function, keep_unused=True).lower(*inputs).as_text()
    stablehlo.register_stablehlo_passes()
    with make_ir_context():
        module = ir.Module.parse(source)
        passes = (
            "builtin.module(func.func(chlo-legalize-to-stablehlo),stablehlo-legalize-to-linalg)"
        )
        passmanager.PassManager.parse(passes).run(module.operation)
        text = str(module)
    values = {
        "input" + jax.tree_util.keystr(path, simple=True, separator="."): np.asarray(
            jax.numpy.asarray(leaf)
        )
        for path, leaf in jax.tree_util.tree_leaves_with_path(tuple(inputs))
    }
    return Program(text, values, len(jax.tree_util.tree_leaves(inputs[0])))


def export(model: Any, inputs: Sequence[Any]) -> Program:
    torch = sys.modules.get("torch")
    if torch and isinstance(model, torch.nn.Module):
        return export_torch(model, inputs)
    return export_jax(model, inputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", metavar="FILE.py:FUNCTION")
    parser.add_argument("name", metavar="NAME", type=Path)
    flags = parser.parse_args()
    path, _, function = flags.source.rpartition(":")
    if not Path(path).is_file():
        parser.error(f"'{flags.source}' is not a Python file, a colon and a function")
    sys.path.insert(0, str(Path(path).parent))
    definitions = runpy.run_path(path)
    if not callable(definitions.get(function)):
        parser.error(f"{path} has no function '{function}'")

    try:
        program = export(*definitions[function]())
    except ExportError as error:
        sys.exit(f"{parser.prog}: error: {error}")
    text, arguments = program.save(flags.name)
    print(f'tensor-run {text} --derive="mode=value_and_grad {program.wrt}" --input=@{arguments}')


if __name__ == "__main__":
    main()
