#!/usr/bin/env python3
"""Exports a PyTorch module or a JAX function as linalg on tensors.

FILE.py:FUNCTION names a function that returns the model and a tuple of example inputs.
The program goes to NAME.mlir, and the values of all its arguments to NAME.npz.
"""

import argparse
import runpy
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from program import ExportError, Program


def export(model: Any, inputs: Sequence[Any], *, dynamic_batch: bool = False) -> Program:
    """Needs only the framework that `model` is written in."""
    torch = sys.modules.get("torch")
    if torch and isinstance(model, torch.nn.Module):
        from from_torch import export_torch

        return export_torch(model, inputs, dynamic_batch)
    if dynamic_batch:
        raise ExportError("--dynamic-batch works only for a PyTorch module")
    from from_jax import export_jax

    return export_jax(model, inputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", metavar="FILE.py:FUNCTION")
    parser.add_argument("name", metavar="NAME", type=Path)
    parser.add_argument(
        "--dynamic-batch", action="store_true", help="let the inputs' first dimension vary"
    )
    flags = parser.parse_args()
    path, _, function = flags.source.rpartition(":")
    if not Path(path).is_file():
        parser.error(f"'{flags.source}' is not a Python file, a colon and a function")
    sys.path.insert(0, str(Path(path).parent))
    definitions = runpy.run_path(path)
    if not callable(definitions.get(function)):
        parser.error(f"{path} has no function '{function}'")

    try:
        program = export(*definitions[function](), dynamic_batch=flags.dynamic_batch)
    except ExportError as error:
        sys.exit(f"{parser.prog}: error: {error}")
    text, arguments = (shlex.quote(str(path)) for path in program.save(flags.name))
    print(f'tensor-run {text} --derive="mode=value_and_grad {program.wrt}" --input=@{arguments}')


if __name__ == "__main__":
    main()
