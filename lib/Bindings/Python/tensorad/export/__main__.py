"""Exports a model of PyTorch's or of JAX's, or a file of StableHLO, as linalg on tensors.

FILE.py:FUNCTION names a function that returns the model and a tuple of example inputs. The program
goes to NAME.mlir, and the values of all its arguments to NAME.npz. Any other SOURCE is a file of
StableHLO, as text or bytecode, which has no such values.
"""

import argparse
import runpy
import shlex
import sys
from pathlib import Path

from . import ExportError, Program, export


def export_example(path: str, function: str, dynamic_batch: bool) -> Program:
    sys.path.insert(0, str(Path(path).parent))
    definitions = runpy.run_path(path)
    if not callable(definitions.get(function)):
        raise argparse.ArgumentTypeError(f"{path} has no function '{function}'")
    example = definitions[function]()
    if not isinstance(example, tuple | list) or len(example) != 2:
        raise ExportError(f"{function}() must return the model and a tuple of example inputs")
    return export(*example, dynamic_batch=dynamic_batch)


def export_file(path: Path, name: Path) -> Path:
    try:
        from tensorad.jax._export import export_stablehlo
    except ModuleNotFoundError as error:
        raise ExportError("reading StableHLO needs JAX: pip install 'tensorad[jax]'") from error
    target = Path(f"{name}.mlir")
    if target.exists() and target.samefile(path):
        raise ExportError(f"{target} is the source, and would be overwritten")
    text = export_stablehlo(path).text
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(text)
    return target


def run(source: str, name: Path, dynamic_batch: bool) -> str:
    """Writes the files, and gives the command that differentiates the program."""
    if Path(source).is_file() and not source.endswith(".py"):
        if dynamic_batch:
            raise ExportError("--dynamic-batch works only for a PyTorch model")
        target = shlex.quote(str(export_file(Path(source), name)))
        return f"tensor-run {target} --derive=mode=value_and_grad --input=..."
    path, _, function = source.rpartition(":")
    if not Path(path).is_file():
        raise argparse.ArgumentTypeError(
            f"'{source}' is not a Python file, a colon and a function, nor a file of StableHLO"
        )
    program = export_example(path, function, dynamic_batch)
    text, arguments = (shlex.quote(str(path)) for path in program.save(name))
    return f'tensor-run {text} --derive="mode=value_and_grad {program.wrt}" --input=@{arguments}'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", metavar="SOURCE", help="FILE.py:FUNCTION, or a file of StableHLO")
    parser.add_argument("name", metavar="NAME", type=Path)
    parser.add_argument(
        "--dynamic-batch", action="store_true", help="let the inputs' first dimension vary"
    )
    flags = parser.parse_args()
    try:
        print(run(flags.source, flags.name, flags.dynamic_batch))
    except argparse.ArgumentTypeError as error:
        parser.error(str(error))
    except (ExportError, OSError) as error:
        sys.exit(f"{parser.prog}: error: {error}")


if __name__ == "__main__":
    main()
