"""The back end of `torch.compile(model, backend="tensorad")`."""

from ._backend import backend

__all__ = ["backend"]
