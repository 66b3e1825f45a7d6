"""JAX's types in the IR."""

import re
from typing import Any

import jax
import jax.numpy as jnp
from jax._src.core import physical_aval

from tensorad import _ir as ir

ELEMENTS = {
    jnp.dtype(dtype): element
    for dtype, element in {
        "bool": ir.i1,
        **{f"int{x.bits}": x for x in (ir.i8, ir.i16, ir.i32, ir.i64)},
        **{f"uint{x.bits}": x.external for x in (ir.u8, ir.u16, ir.u32, ir.u64)},
        **{f"float{x.bits}": x for x in (ir.f16, ir.f32, ir.f64)},
        "bfloat16": ir.bf16,
        "complex64": ir.complex64,
        "complex128": ir.complex128,
    }.items()
}
DTYPES = {element.name: dtype for dtype, element in ELEMENTS.items()}


def is_inexact(x: Any) -> bool:
    """Whether it is an array of floats or complex numbers, and so can have a tangent."""
    return hasattr(x, "dtype") and bool(jnp.issubdtype(x.dtype, jnp.inexact))


def is_complex(x: Any) -> bool:
    return bool(jnp.issubdtype(x.dtype, jnp.complexfloating))


def conjugate(x: Any) -> Any:
    """Takes a cotangent or a gradient from JAX's convention to TensorAD's, or back."""
    return jnp.conj(x) if is_complex(x) else x


def to_type(aval: Any) -> ir.Type:
    aval = physical_aval(aval)
    if aval.dtype not in ELEMENTS:
        raise TypeError(f"TensorAD cannot take or return an array of {aval.dtype}")
    return ir.Type(ELEMENTS[aval.dtype], aval.shape)


def to_aval(type: ir.Type) -> Any:
    """A scalar becomes an array of rank 0."""
    return jax.core.ShapedArray(tuple(type.shape or ()), DTYPES[type.element.name])


def parse_type(text: str) -> ir.Type | None:
    """None unless it is a tensor or a scalar that JAX can hold."""
    match = re.fullmatch(r"tensor<((?:\d+x)*)(.*)>", text)
    dtype = DTYPES.get(match[2] if match else text)
    if dtype is None or jax.dtypes.canonicalize_dtype(dtype) != dtype:
        return None
    return ir.Type(ELEMENTS[dtype], tuple(map(int, match[1].split("x")[:-1])) if match else None)
