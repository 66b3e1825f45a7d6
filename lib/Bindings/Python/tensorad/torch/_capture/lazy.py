"""Lazy modules, which make their parameters when they are first called."""

from collections.abc import Callable
from typing import Any

from torch.nn.modules.lazy import LazyModuleMixin
from torch.nn.parameter import is_lazy
from torch.overrides import TorchFunctionMode

from tensorad.export.program import ExportError

from .operands import get_storage, get_tensors, map_tensors
from .state import restoring


class Copying(TorchFunctionMode):  # type: ignore[misc, unused-ignore]
    """Runs on copies of the user's tensors, which so stay as they are."""

    def __init__(self) -> None:
        super().__init__()
        self.copies: dict[Any, Any] = {}
        self.made: set[Any] = {None}  # The storages of the run's own tensors.

    def protect(self, x: Any) -> Any:
        if x not in self.copies and not is_lazy(x) and get_storage(x) not in self.made:
            self.copies[x] = x.detach().clone().requires_grad_(x.requires_grad)
        return self.copies.get(x, x)

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        args, kwargs = map_tensors(self.protect, (args, kwargs or {}))
        result = function(*args, **kwargs)
        self.made.update(get_storage(x) for x in get_tensors(result) if not is_lazy(x))
        return result


class Reached(Exception):
    """Holds a lazy module and its arguments."""


def stop(part: Any, args: Any, kwargs: Any) -> None:
    raise Reached(part, args, kwargs)


def get_uninitialized(module: Any) -> list[str]:
    return [name for name, x in (*module.named_parameters(), *module.named_buffers()) if is_lazy(x)]


def initialize(module: Any, call: Callable[[], Any]) -> None:
    """Initializes each lazy part as a first call would, with none of a call's other effects."""
    while get_uninitialized(module):
        try:
            with restoring(module), Copying():
                for part in module.modules():
                    if isinstance(part, LazyModuleMixin) and hasattr(part, "_initialize_hook"):
                        part.register_forward_pre_hook(stop, prepend=True, with_kwargs=True)
                call()
        except Reached as reached:
            reached.args[0]._infer_parameters(*reached.args)
        else:
            if names := get_uninitialized(module):
                raise ExportError(f"{names[0]} is lazy, and the example does not initialize it")
