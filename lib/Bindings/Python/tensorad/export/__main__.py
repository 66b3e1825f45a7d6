"""Exports a PyTorch module or a JAX function as linalg on tensors.

FILE.py:FUNCTION names a function that returns the model and a tuple of example inputs.
The program goes to NAME.mlir, and the values of all its arguments to NAME.npz.
"""

import argparse
import runpy
import shlex
import sys
from pathlib import Path

from . import ExportError, export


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
