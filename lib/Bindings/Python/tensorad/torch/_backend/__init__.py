"""Compiles a graph of Dynamo's, or else leaves it to eager PyTorch."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._dynamo.exc import RestartAnalysis
from torch._dynamo.utils import _disable_saved_tensors_hooks_during_tracing
from torch.fx import GraphModule

from .compiled import CompiledGraph
from .refusal import reported, warn_of_eager


class Backend:
    """What `torch.compile(model, backend="tensorad")` calls for each graph."""

    __name__ = "tensorad"

    def __call__(
        self, module: GraphModule, examples: Sequence[Any], **_: Any
    ) -> Callable[..., Any]:
        """The keywords, such as `mode`, are the default back end's settings."""
        grad_mode = torch.is_grad_enabled()
        try:
            with (
                # An inference tensor would not count its writes.
                torch.inference_mode(False),
                torch.set_grad_enabled(grad_mode),
                # A checkpoint round the model would count what tracing saves.
                _disable_saved_tensors_hooks_during_tracing(),
            ):
                return CompiledGraph(module, examples)
        except RestartAnalysis:
            raise
        except Exception as error:
            # Eager PyTorch can run whatever Dynamo has traced, so no failure here need stop a run.
            warn_of_eager(str(error).strip().partition("\n")[0] or repr(error))
            forward: Callable[..., Any] = module.forward
            return forward

    def reset(self) -> None:
        """`torch.compiler.reset` calls this."""
        reported.clear()


backend = Backend()
