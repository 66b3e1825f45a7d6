"""Automatic differentiation for MLIR.

`tensorad.jax` and `tensorad.torch` bring it to the frameworks, and `tensorad.export` gives their
models as MLIR. This module imports neither framework.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._errors import CompileError, CompileWarning, Error, ExecutionError

__all__ = [
    "ArrayType",
    "CompileError",
    "CompileWarning",
    "Error",
    "ExecutionError",
    "Function",
    "compile",
    "opt",
]

if TYPE_CHECKING:
    from ._compiler import compile, opt
    from ._core import ArrayType, Function

    __version__: str
else:
    # The exporters need no compiler, and work in a checkout that has not been built.
    _LAZY = {
        "ArrayType": ("._core", "ArrayType"),
        "Function": ("._core", "Function"),
        "__version__": ("._core", "VERSION"),
        "compile": ("._compiler", "compile"),
        "opt": ("._compiler", "opt"),
    }

    def __getattr__(name: str) -> Any:
        if name in ("export", "jax", "torch"):
            return import_module(f".{name}", __name__)
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module, attribute = _LAZY[name]
        return getattr(import_module(module, __name__), attribute)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})
