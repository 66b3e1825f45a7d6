"""Finds the user's own code among the callers."""

import inspect
import re
import warnings
from collections.abc import Iterable
from traceback import walk_stack, walk_tb
from types import FrameType
from typing import Any

from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

from tensorad.export.program import ExportError
from tensorad.torch._lowering.locations import LIBRARIES, Place, add_place

UNKNOWN_VALUE = (
    "Python code depends on a tensor's value, which a trace cannot know; use torch.where or "
    "torch.cond, or drop a test that only skips work on an empty selection"
)


def is_users(frame: FrameType) -> bool:
    # `make_fx` evaluates a wrapper, which belongs to no module.
    is_wrapper = frame.f_code.co_filename == "<string>" and "__name__" not in frame.f_globals
    return not is_wrapper and not frame.f_code.co_filename.startswith(LIBRARIES)


def find_first(frames: Iterable[tuple[FrameType, int]]) -> Place | None:
    return next(((f.f_code.co_filename, line) for f, line in frames if is_users(f)), None)


def get_running_place() -> Place | None:
    return find_first(walk_stack(inspect.currentframe()))


def get_failing_place(error: BaseException) -> Place | None:
    return find_first(reversed(list(walk_tb(error.__traceback__))))


def make_error(reason: str, place: Place | None) -> ExportError:
    is_placed = re.match(r"[^:]+:\d+: ", reason)
    return ExportError(reason if is_placed else add_place(reason, place))


def explain(error: Exception, place: Place | None = None) -> ExportError:
    """What to tell the user of an exception that ended a trace."""
    reason = str(error).strip().partition("\n")[0]
    if isinstance(error, GuardOnDataDependentSymNode):
        reason = UNKNOWN_VALUE
    elif not isinstance(error, ExportError):
        reason = f"tracing raised {type(error).__name__}: {reason}"
    return make_error(reason, place or get_failing_place(error) or get_running_place())


def warn(message: str, function: Any = None) -> None:
    """Points at `function` if that is in Python, and otherwise at the user's running line."""
    code = getattr(function, "__code__", None)
    place = (code.co_filename, code.co_firstlineno) if code else get_running_place()
    warnings.warn_explicit(message, UserWarning, *place or (__file__, 1))
