"""Lazy modules, which make their parameters when they are first called."""

from collections.abc import Sequence
from typing import Any

from torch.nn.modules.lazy import LazyModuleMixin
from torch.nn.parameter import is_lazy

from tensorad.export.program import ExportError

from .rehearsal import Rehearsal
from .state import restoring


class Reached(Exception):
    """Holds a lazy module and its arguments."""


def stop(part: Any, args: Any, kwargs: Any) -> None:
    raise Reached(part, args, kwargs)


def get_uninitialized(module: Any) -> list[str]:
    return [name for name, x in (*module.named_parameters(), *module.named_buffers()) if is_lazy(x)]


def initialize(module: Any, inputs: Sequence[Any]) -> None:
    """Initializes each lazy part as a first call would, with none of a call's other effects."""
    while get_uninitialized(module):
        try:
            with restoring(module), Rehearsal():
                for part in module.modules():
                    if isinstance(part, LazyModuleMixin) and hasattr(part, "_initialize_hook"):
                        part.register_forward_pre_hook(stop, prepend=True, with_kwargs=True)
                module(*inputs)
        except Reached as reached:
            reached.args[0]._infer_parameters(*reached.args)
        else:
            if names := get_uninitialized(module):
                raise ExportError(f"{names[0]} is lazy, and the example does not initialize it")
