"""Fourier transforms. PyTorch has reduced `torch.fft` to three ops, padding and conjugates."""

from collections.abc import Sequence

import torch

from tensorad import _ir as ir

from ..graph import Call
from ..registry import lowers

aten = torch.ops.aten
# PyTorch's `normalization` divides by 1, √n or n. These are the same for a forward transform.
NORMS = ("backward", "ortho", "forward")


def format_axes(x: ir.Value, dims: Sequence[int]) -> str:
    return f"{x} axes [{ir.join(dim % x.rank for dim in dims)}]"


def format_norm(normalization: int, forward: bool) -> str:
    return f'{{norm = "{NORMS[normalization if forward else 2 - normalization]}"}}'


@lowers(aten._fft_c2c)
def complex_to_complex(
    call: Call, x: ir.Value, dims: Sequence[int], normalization: int, forward: bool
) -> ir.Value:
    if not dims:
        return x
    name, norm = "fft" if forward else "ifft", format_norm(normalization, forward)
    return ir.op(f"tad.{name} {format_axes(x, dims)} {norm} : {x.type}", x.type)


@lowers(aten._fft_r2c)
def real_to_complex(
    call: Call, x: ir.Value, dims: Sequence[int], normalization: int, onesided: bool
) -> ir.Value:
    if not onesided:
        return complex_to_complex(call, ir.cast(x, call.element), dims, normalization, True)
    type = ir.Type(call.element, call.shape)
    text = f"tad.rfft {format_axes(x, dims)} {format_norm(normalization, True)}"
    return ir.op(f"{text} : {x.type} -> {type}", type)


@lowers(aten._fft_c2r)
def complex_to_real(
    call: Call, x: ir.Value, dims: Sequence[int], normalization: int, _: ir.Size
) -> ir.Value:
    type, length = ir.Type(call.element, call.shape), call.shape[dims[-1]]
    x = ir.narrow(x, dims[-1], 0, length // 2 + 1)
    text = f"tad.irfft {format_axes(x, dims)}"
    if isinstance(length, ir.Value):
        text += f" length {length}"
    return ir.op(f"{text} {format_norm(normalization, False)} : {x.type} -> {type}", type)


@lowers(aten.fft_fftfreq, aten.fft_rfftfreq)
def frequencies(call: Call, n: int, spacing: float) -> ir.Value:
    cycles = ir.iota(call.shape)
    if call.target is aten.fft_fftfreq.default:
        cycles = ir.where(cycles < (n + 1) // 2, cycles, cycles - n)
    return ir.cast(cycles, ir.f64) / (n * spacing)
