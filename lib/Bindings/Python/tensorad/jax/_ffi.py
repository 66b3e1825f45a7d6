"""Compiles a computation, and lowers its call to XLA's FFI. `Xla.cpp` has the other side."""

import functools
from collections.abc import Sequence
from typing import Any

import jax

from ._computation import Computation, memoized

TARGET = "tensorad_call"


@functools.cache
def register_handler() -> None:
    # Not on import, since the exporter is in this package and needs no compiler.
    from tensorad import _core

    jax.ffi.register_ffi_type(TARGET, _core.XLA_TYPE, platform="cpu")
    jax.ffi.register_ffi_target(TARGET, _core.XLA_HANDLER, platform="cpu")


@memoized
def compile_target(computation: Computation) -> object:
    from tensorad import _compiler, _core

    text = "".join(computation.text)
    (image,) = _compiler.generate(text, None, computation.name, computation.threads, True)
    return _core.XlaTarget(computation.digest, _core.load(image, [], for_xla=True))


def call_compiled(context: Any, operands: Sequence[Any], computation: Computation) -> Any:
    register_handler()
    # Until XLA has made its executable, which then holds the code itself.
    context.module_context.add_keepalive(compile_target(computation))
    return jax.ffi.ffi_lowering(TARGET)(context, *operands, key=computation.digest)
