"""What is changed in JAX for as long as an export takes."""

import inspect
import itertools
import threading
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FunctionType
from typing import Any
from unittest.mock import patch

import jax
import numpy as np
from jax._src import debugging, hijax
from jax._src.api_util import debug_info, resolve_kwargs
from jax._src.dtypes import canonicalize_value
from jax._src.interpreters.partial_eval import DynamicJaxprTrace

from . import libraries
from .patches import SharedPatches

Function = Callable[..., Any]
# The name of a call's function ends in its number, and may then say what its rule is.
SERIAL_MARK, LIBRARY_MARK, ORDINARY_MARK = "#", "#library", "#ordinary"

# A part of the key of JAX's caches, so that no trace passes between an export and other code.
is_exporting = jax.make_user_context(False)
# Cached traces outlive an export, so no later one may use a number again.
serial_numbers = itertools.count()
patches = SharedPatches()


class NumberedCalls(threading.local):
    """The numbers last from the tracing of a function to that of its rules."""

    def __init__(self) -> None:
        self.numbers: dict[Hashable, tuple[int, Any]] = {}


numbered_calls = NumberedCalls()


def if_exporting(hook: Function, original: Function) -> Function:
    """Other threads go on using JAX as it is."""
    return lambda *args, **kwargs: (hook if is_exporting.value else original)(*args, **kwargs)


def get_original(function: Any) -> Function:
    """What `function` computes when it is not replaced."""
    if isinstance(function, jax.custom_jvp):
        body: Function = function.fun
        return body
    source = inspect.unwrap(function)
    copy = FunctionType(source.__code__, source.__globals__, argdefs=source.__defaults__)
    copy.__kwdefaults__, copy.__name__ = source.__kwdefaults__, source.__name__
    return copy


def forward_call(*args: Any, _replacement: Function, **kwargs: Any) -> Any:
    return _replacement(*args, **kwargs)


@contextmanager
def replace_function(function: Function, replacement: Function) -> Iterator[None]:
    """Changes the function's code, since its callers may hold it under any name."""
    source = inspect.unwrap(function)
    code, defaults = source.__code__, source.__kwdefaults__
    chosen = if_exporting(replacement, get_original(function))
    # In an order that lets another thread call it between any two steps.
    source.__kwdefaults__ = {**(defaults or {}), "_replacement": chosen}
    source.__code__ = forward_call.__code__
    try:
        yield
    finally:
        source.__code__ = code
        source.__kwdefaults__ = defaults


def keep_rule(process_call: Function) -> Function:
    """Where an op is lowered by tracing a function, JAX would inline the custom calls in it."""

    def process(trace: Any, *args: Any, **kwargs: Any) -> Any:
        # `vmap` hands on a NumPy array as it is, which only a custom call does not accept.
        operands = [canonicalize_value(x) if type(x) is np.ndarray else x for x in args[-1]]
        inlines, trace.requires_low = trace.requires_low, False
        try:
            return process_call(trace, *args[:-1], operands, **kwargs)
        finally:
            trace.requires_low = inlines

    return process


def describe(value: Any) -> Hashable:
    return (type(value), value) if is_hashable(value) else id(value)


def is_hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def has_library_rule(custom: Any) -> bool:
    """Whether it is JAX's or a correction. The module of `custom_gradient` wraps users' rules."""
    rule = custom.jvp if isinstance(custom, jax.custom_jvp) else custom.fwd
    module = getattr(rule, "__module__", None) or ""
    return module.startswith(("jax.", f"{__package__}.")) and "custom_derivatives" not in module


def name_calls(call: Function, replacements: Mapping[Any, Function]) -> Function:
    """Gives calls one name only if they are of one Python object with the same static arguments.

    A trace keeps nothing else by which to see that a rule calls its own function.
    """

    def call_by_name(custom: Any, *args: Any, **kwargs: Any) -> Any:
        if custom in replacements:
            return replacements[custom](*args, **kwargs)
        args = resolve_kwargs(custom.fun, args, kwargs)
        if (checked := libraries.replace_error_if(custom, args)) is not None:
            return checked
        static = [x for i, x in enumerate(args) if i in custom.nondiff_argnums]
        tree = jax.tree.structure(
            [x for i, x in enumerate(args) if i not in custom.nondiff_argnums]
        )
        key = custom, str(tree), *map(describe, static)
        # Holding the arguments keeps their addresses from being used again.
        serial, _ = numbered_calls.numbers.setdefault(key, (next(serial_numbers), static))
        info = debug_info("export", custom.fun, args, {}, static_argnums=custom.nondiff_argnums)
        named = object.__new__(type(custom))
        vars(named).update(vars(custom), fun=partial(custom.fun))
        name = f"{info.func_name}{SERIAL_MARK}{serial}{LIBRARY_MARK * has_library_rule(custom)}"
        name += ORDINARY_MARK * libraries.is_ordinary_function(custom)
        named.fun.__fun_debug_info__ = info.replace_func_name(name)
        return call(named, *args)

    return call_by_name


def refuse_hijax_rules(expand: Function) -> Function:
    """JAX lowers a user's `hijax` primitive to its body, whose derivative need not be its rule."""

    def guarded(*args: Any, _prim: Any) -> Any:
        kind = type(_prim)
        if kind.__module__.startswith("jax.") and kind is not hijax.CustomVJPTraced:
            return expand(*args, _prim=_prim)

        def hijax_primitive(*operands: Any) -> Any:
            return expand(*operands, _prim=_prim)

        def rule(*_: Any) -> Any:
            raise NotImplementedError("use custom_jvp or custom_vjp")

        custom = jax.custom_jvp(hijax_primitive)
        custom.defjvp(rule)
        return custom(*args)

    return guarded


def drop_debugging(*_: Any, **__: Any) -> list[Any]:
    warnings.warn("calls of jax.debug are left out of the export", stacklevel=1)
    return []


def apply_hooks(replacements: Mapping[Any, Function], stack: ExitStack) -> None:
    def hook(owner: Any, name: str, wrap: Callable[[Function], Function]) -> None:
        original = getattr(owner, name)
        stack.enter_context(patch.object(owner, name, if_exporting(wrap(original), original)))

    for name in ("process_custom_jvp_call", "process_custom_vjp_call"):
        hook(DynamicJaxprTrace, name, keep_rule)
    for kind in (jax.custom_jvp, jax.custom_vjp):
        hook(kind, "__call__", partial(name_calls, replacements=replacements))
    hook(hijax.call_hi_primitive_p, "to_lojax", refuse_hijax_rules)
    for primitive in (debugging.debug_print_p, debugging.debug_callback_p):
        hook(primitive, "bind", lambda _: drop_debugging)
    for function, replacement in replacements.items():
        if not isinstance(function, jax.custom_jvp):
            stack.enter_context(replace_function(function, replacement))


@contextmanager
def exporting(replacements: Mapping[Any, Function]) -> Iterator[None]:
    """Within it, custom rules survive lowering, and `replacements` stand for JAX's functions."""
    with patches.hold(partial(apply_hooks, replacements)), is_exporting(True):
        yield
