"""The back end of `torch.compile(model, backend="tensorad")`."""
