"""Ops that only Dynamo writes."""

from typing import Any

from torch._inductor import inductor_prims

from .registry import decomposes


@decomposes(inductor_prims.fma)
def multiply_add(a: Any, b: Any, c: Any) -> Any:
    """It stands for an optimizer's `addcmul_`."""
    return a * b + c
