"""PyTorch's ops in terms of those that have a lowering."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch._decomp

from tensorad.torch._lowering import is_lowered

# Importing these registers their decompositions.
from . import (  # noqa: F401
    attention,
    copies,
    distances,
    draws,
    dynamo,
    layers,
    least_squares,
    masks,
    pooling,
    quantization,
    resampling,
    segments,
    smooth,
    windows,
)
from .registry import DECOMPOSITIONS, aten

# Beside those to the core ops, PyTorch's decompositions of these keep every derivative.
ALSO_THEIRS = (
    aten._addmm_activation,
    aten._upsample_nearest_exact1d,
    aten._upsample_nearest_exact2d,
    aten._upsample_nearest_exact3d,
    aten.narrow_copy,
    aten.native_group_norm,
    aten.permute_copy,
    aten.tril_indices,
    aten.triu_indices,
    aten.unbind_copy,
    aten.upsample_bicubic2d,
    aten.upsample_bilinear2d,
    aten.upsample_nearest1d,
    aten.upsample_nearest2d,
    aten.upsample_nearest3d,
    aten.upsample_trilinear3d,
    aten.view_copy,
)


@cache
def get_theirs() -> dict[Any, Callable[..., Any]]:
    others = torch._decomp.get_decompositions(ALSO_THEIRS)
    return {**torch._decomp.core_aten_decompositions(), **others}


def get_decompositions() -> dict[Any, Callable[..., Any]]:
    """Ours where we have one and PyTorch's otherwise, and none for an op that has a lowering."""
    return {op: form for op, form in (get_theirs() | DECOMPOSITIONS).items() if not is_lowered(op)}
