"""`tensor-run` and `tensor-opt` as functions."""

import hashlib
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _cache, _core
from ._errors import CompileWarning

Program = str | bytes | os.PathLike[str]

# Two builds of one version may generate different code.
_status = os.stat(_core.__file__)
COMPILER = _core.VERSION, _status.st_size, _status.st_mtime_ns


def read(program: Program) -> tuple[bytes, bytes]:
    """The contents, and the name that diagnostics give them."""
    if isinstance(program, os.PathLike):
        return Path(program).read_bytes(), os.fsencode(program)
    if not isinstance(program, str | bytes):
        raise TypeError(f"program must be MLIR or a Path, and not {type(program).__name__}")
    if isinstance(program, bytes):
        return program, b"<bytes>"
    if program.endswith((".mlir", ".mlirbc")) and "\n" not in program:
        raise ValueError(f"a str is a program's text; for a file, pass Path({program!r})")
    return program.encode(), b"<string>"


def warn(diagnostics: str, stacklevel: int = 3) -> None:
    if diagnostics:
        warnings.warn(diagnostics, CompileWarning, stacklevel=stacklevel)


def generate(
    program: Program,
    derive: str | Sequence[str] | None,
    function: str | None,
    threads: int | None,
    optimize: bool,
) -> list[Any]:
    """The machine code of each function, for `_core.load`."""
    contents, name = read(program)
    if threads is None:
        threads = _core.get_default_threads()
    if not 1 <= threads <= _core.MOST_THREADS:
        raise ValueError(f"threads is {threads}, and must be from 1 to {_core.MOST_THREADS}")
    derivatives = [derive] if isinstance(derive, str) else list(derive or ())
    options = name, function or "", derivatives, threads, bool(optimize)
    key = hashlib.sha256(contents).digest(), options, COMPILER, _core.PROCESSOR
    images, diagnostics = _cache.get_or_compute(key, lambda: _core.generate(contents, *options))
    warn(diagnostics, stacklevel=4)
    return list(images)


def compile(
    program: Program,
    derive: str | Sequence[str] | None = None,
    *,
    function: str | None = None,
    threads: int | None = None,
    optimize: bool = True,
    shared_libraries: Sequence[str | os.PathLike[str]] = (),
) -> Any:
    """Compiles a function, or a derivative of it, for this processor.

    Args:
        program: MLIR text, bytecode, or the `Path` of a file of either.
        derive: The options of `--tad-derive`, as in `"mode=grad wrt=0"`. Each of a list
            differentiates the one before.
        function: Its name; by default `main`, or the only public one.
        threads: For large kernels; by default `OMP_NUM_THREADS`, or else every available core.
        optimize: If false, upstream's scalar loops take the place of the tuned back end.
        shared_libraries: Where the program's external functions are defined.

    Returns:
        A `Function`; for `mode=split`, the forward and the backward one.
    """
    images = generate(program, derive, function, threads, optimize)
    libraries = [os.fspath(path) for path in shared_libraries]
    functions = tuple(_core.load(image, libraries) for image in images)
    return functions[0] if len(functions) == 1 else functions


def opt(program: Program, pipeline: str, *, locations: bool = False) -> str:
    """Runs passes, as in `"tad-derive{mode=split}, tad-to-linalg"`, and returns the text.

    With `locations`, each op keeps the source line that it came from.
    """
    text, diagnostics = _core.opt(*read(program), pipeline, bool(locations))
    warn(diagnostics)
    return text
