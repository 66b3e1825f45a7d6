"""`lstsq`, which a trace cannot keep: the shapes of its results depend on the matrix's rank."""

from typing import Any

import torch

from .registry import aten, decomposes, detach


@decomposes(aten.linalg_lstsq.default)
def lstsq(a: Any, b: Any, rcond: float | None = None, *, driver: str | None = None) -> Any:
    """Where PyTorch gives residuals for a matrix of full rank, this gives them at any rank."""
    driver = (driver or "gelsy").lower()
    is_vector = b.dim() == 1 or b.shape == a.shape[:-1]
    columns = b.unsqueeze(-1) if is_vector else b
    batch = torch.broadcast_shapes(a.shape[:-2], columns.shape[:-2])
    epsilon = torch.finfo(a.dtype).eps
    if driver == "gels":
        rcond = 0.0
    elif rcond is not None and rcond < 0:
        rcond = epsilon / 2

    x = torch.linalg.pinv(a, rtol=rcond) @ columns
    residuals = a.new_empty(0, dtype=a.dtype.to_real())
    values = torch.linalg.svdvals(detach(a)).expand(*batch, -1).contiguous()
    rank = a.new_empty(0, dtype=torch.int64)
    if driver != "gelsy" and a.size(-2) > a.size(-1):
        error = a @ x - columns
        residuals = (error * error.conj()).real.sum(-2)
    if driver != "gels":
        cutoff = epsilon * torch.sym_max(*a.shape[-2:]) if rcond is None else rcond
        rank = (values > values[..., :1] * cutoff).sum(-1)
    if driver not in ("gelsd", "gelss"):
        values = values.new_empty(0)
    return x.squeeze(-1) if is_vector else x, residuals, rank, values
