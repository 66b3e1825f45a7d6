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
    if driver == "gels":
        rcond = 0.0
    elif rcond is not None and rcond < 0:
        rcond = torch.finfo(a.dtype).eps / 2

    x = torch.linalg.pinv(a, rtol=rcond) @ columns
    residuals = values = a.new_empty(0, dtype=a.dtype.to_real())
    rank = a.new_empty(0, dtype=torch.int64)
    if driver != "gelsy" and a.size(-2) > a.size(-1):
        error = a @ x - columns
        residuals = (error * error.conj()).real.sum(-2)
    if driver != "gels":
        rank = torch.linalg.matrix_rank(detach(a), rtol=rcond).expand(batch).contiguous()
    if driver in ("gelsd", "gelss"):
        values = torch.linalg.svdvals(detach(a)).expand(*batch, -1).contiguous()
    return x.squeeze(-1) if is_vector else x, residuals, rank, values
