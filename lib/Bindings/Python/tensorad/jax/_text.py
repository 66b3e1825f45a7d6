"""Reads and writes the little MLIR that joins an export to its derivatives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax._src.core import physical_aval

ELEMENTS = {
    jnp.dtype(dtype): name
    for dtype, name in {
        "bool": "i1",
        **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
        **{f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
        **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
        "bfloat16": "bf16",
        "complex64": "complex<f32>",
        "complex128": "complex<f64>",
    }.items()
}
DTYPES = {name: dtype for dtype, name in ELEMENTS.items()}


def is_inexact(array: Any) -> bool:
    return bool(jnp.issubdtype(array.dtype, jnp.inexact))


def is_complex(array: Any) -> bool:
    return bool(jnp.issubdtype(array.dtype, jnp.complexfloating))


def format_type(aval: Any) -> str:
    aval = physical_aval(aval)
    if aval.dtype not in ELEMENTS:
        raise TypeError(f"TensorAD cannot take or return an array of {aval.dtype}")
    return f"tensor<{''.join(f'{size}x' for size in aval.shape)}{ELEMENTS[aval.dtype]}>"


def parse_type(text: str) -> Any:
    """The abstract value of a tensor or a scalar, or `None` if JAX cannot hold it."""
    match = re.fullmatch(r"tensor<((?:\d+x)*)(.*)>", text)
    sizes, element = match.groups() if match else ("", text)
    if element not in DTYPES or jax.dtypes.canonicalize_dtype(DTYPES[element]) != DTYPES[element]:
        return None
    return jax.core.ShapedArray(tuple(map(int, sizes.split("x")[:-1])), DTYPES[element])


@dataclass(frozen=True)
class Value:
    name: str
    type: str


def join_names(values: Sequence[Value]) -> str:
    return ", ".join(value.name for value in values)


def join_types(values: Sequence[Value]) -> str:
    return ", ".join(value.type for value in values)


def find_function(module: str, name: str) -> re.Match[str]:
    """The first and the last line of a function with results, in a module as MLIR prints it."""
    first = rf"^(?P<indent> *)func\.func \w* ?@{name}\("
    last = r"^(?P=indent)  return (?P<names>[^:\n]*) : (?P<types>[^\n]*)"
    match = re.search(f"{first}.*?{last}", module, re.MULTILINE | re.DOTALL)
    assert match, f"there is no @{name}"
    return match


def find_returned(module: str, name: str) -> list[Value]:
    match = find_function(module, name)
    types = match["types"].partition(" loc(")[0]
    return list(map(Value, match["names"].split(", "), types.split(", ")))


class FunctionWriter:
    """A function that calls another, inside one level."""

    def __init__(self) -> None:
        self.arguments: list[Value] = []
        self.lines: list[str] = []

    def add_arguments(self, avals: Sequence[Any]) -> list[Value]:
        first = len(self.arguments)
        self.arguments += [Value(f"%arg{i}", format_type(x)) for i, x in enumerate(avals, first)]
        return self.arguments[first:]

    def add_op(self, text: str, types: Sequence[str]) -> list[Value]:
        results = [Value(f"%v{len(self.lines)}_{i}", type) for i, type in enumerate(types)]
        self.lines.append(f"{join_names(results)} = {text}" if results else text)
        return results

    def add_value(self, text: str, type: str) -> Value:
        """An op whose text ends in the type of its one result."""
        return self.add_op(f"{text} {type}", [type])[0]

    def call(self, name: str, operands: Sequence[Value], types: Sequence[str]) -> list[Value]:
        signature = f"({join_types(operands)}) -> ({', '.join(types)})"
        return self.add_op(f"func.call @{name}({join_names(operands)}) : {signature}", types)

    def fill(self, aval: Any, number: float) -> Value:
        element = f"({number:.1f}, 0.0)" if is_complex(aval) else f"{number:.1f}"
        return self.add_value(f"arith.constant dense<{element}> :", format_type(aval))

    def convert(self, x: Value, type: str) -> Value:
        """Between a scalar and a tensor of rank 0."""
        if x.type == type:
            return x
        if type.startswith("tensor<"):
            return self.add_value(f"tensor.from_elements {x.name} :", type)
        return self.add_op(f"tensor.extract {x.name}[] : {x.type}", [type])[0]

    def make_dual(self, x: Value, tangent: Value) -> Value:
        return self.add_value(f"tad.make_dual {x.name}, {tangent.name} level 1 :", x.type)

    def get_tangent(self, x: Value) -> Value:
        return self.add_op(f"tad.unpack_dual {x.name} level 1 : {x.type}", [x.type] * 2)[1]

    def watch(self, x: Value) -> Value:
        return self.add_value(f"tad.watch {x.name} level 1 :", x.type)

    def backward(
        self, outputs: Sequence[Value], seeds: Sequence[Value], wrt: Sequence[Value]
    ) -> list[Value]:
        operands = f"{join_names(outputs)} seeds {join_names(seeds)} wrt {join_names(wrt)}"
        text = f"tad.backward {operands} level 1 : {join_types(outputs)} -> {join_types(wrt)}"
        return self.add_op(text, [x.type for x in wrt])

    def batch(self, x: Value, axis: int, type: str) -> Value:
        return self.add_value(f"tad.batch {x.name} axis {axis} level 1 : {x.type} ->", type)

    def unbatch(self, x: Value, type: str) -> Value:
        return self.add_value(f"tad.unbatch {x.name} axis 0 level 1 : {x.type} ->", type)

    def finish(self, name: str, results: Sequence[Value]) -> str:
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.arguments)
        returned = f" {join_names(results)} : {join_types(results)}" if results else ""
        body = "".join(f"  {line}\n" for line in [*self.lines, f"return{returned}"])
        return f"func.func @{name}({arguments}) -> ({join_types(results)}) {{\n{body}}}\n"
