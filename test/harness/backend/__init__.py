"""Tests of `torch.compile(model, backend="tensorad")`."""
