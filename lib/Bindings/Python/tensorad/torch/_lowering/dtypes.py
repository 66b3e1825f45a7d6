"""PyTorch's dtypes and constant tensors in the IR."""

from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes

from tensorad import _ir as ir

ELEMENTS = {
    torch.bool: ir.i1,
    torch.int8: ir.i8,
    torch.int16: ir.i16,
    torch.int32: ir.i32,
    torch.int64: ir.i64,
    torch.uint8: ir.u8,
    torch.uint16: ir.u16,
    torch.uint32: ir.u32,
    torch.uint64: ir.u64,
    torch.float16: ir.f16,
    torch.bfloat16: ir.bf16,
    torch.float32: ir.f32,
    torch.float64: ir.f64,
    torch.complex64: ir.complex64,
    torch.complex128: ir.complex128,
}


def get_element(dtype: Any) -> ir.ElementType:
    if dtype not in ELEMENTS:
        raise NotImplementedError(f"{dtype} is not supported")
    return ELEMENTS[dtype]


def change_signedness(x: ir.Value, element: ir.ElementType) -> ir.Value:
    def convert(x: ir.Value) -> ir.Value:
        return ir.op(f"builtin.unrealized_conversion_cast {x} : {x.element} to {element}", element)

    return ir.elementwise(convert, x)


def from_external(x: ir.Value, element: ir.ElementType) -> ir.Value:
    return change_signedness(x, element) if element.kind == "unsigned" else ir.cast(x, element)


def to_external(x: ir.Value) -> ir.Value:
    element = x.element.external
    return change_signedness(x, element) if element.kind == "unsigned" else ir.cast(x, element)


def lower_constant(tensor: Any) -> ir.Value:
    element = get_element(tensor.dtype)
    # A caller's fake mode would hide the elements.
    with _disable_current_modes():
        flat = torch.empty(tensor.shape, dtype=tensor.dtype).copy_(tensor.detach()).view(-1)
        data = flat.view(torch.uint8).numpy().tobytes() if len(flat) else b""
    return ir.dense(data, element, tensor.shape)
