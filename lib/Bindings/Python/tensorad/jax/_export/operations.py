"""Lets a function that JAX traces create ops of TensorAD's own."""

from collections.abc import Sequence
from typing import Any

import jax
from jax.core import ShapedArray
from jax.extend.core import Primitive
from jax.interpreters import mlir
from jaxlib.mlir import ir

operation_p = Primitive("operation")
operation_p.multiple_results = True
operation_p.def_abstract_eval(lambda *_, results, **__: results)


def describe(shape: Sequence[int], dtype: Any) -> Any:
    return ShapedArray(tuple(shape), jax.dtypes.canonicalize_dtype(dtype))


def create(
    name: str,
    operands: Sequence[Any],
    results: Sequence[Any],
    *,
    indices: Sequence[Any] = (),
    **attributes: Any,
) -> list[Any]:
    """The op's results have the shapes and types of `results`, and `indices` follow its operands.

    An attribute is a flag, an integer, a float or a tuple of integers. The op has no rules in JAX.
    """
    found: list[Any] = operation_p.bind(
        *operands,
        *indices,
        name=name,
        results=tuple(ShapedArray(x.shape, x.dtype) for x in results),
        num_operands=len(operands),
        attributes=tuple(
            (key, type(value), value) for key, value in attributes.items() if value is not False
        ),
    )
    return found


def create_like(name: str, *operands: Any, **attributes: Any) -> Any:
    """An op with one result, which has the type of its first operand."""
    return create(name, operands, operands[:1], **attributes)[0]


def to_attribute(value: Any) -> Any:
    if value is True:
        return ir.UnitAttr.get()
    if isinstance(value, float):
        return ir.FloatAttr.get_f64(value)
    if isinstance(value, tuple):
        return ir.DenseI64ArrayAttr.get(list(value))
    return mlir.i64_attr(value)


def create_op(name: str, types: Sequence[Any], operands: Sequence[Any], **attributes: Any) -> Any:
    """JAX's copy of MLIR does not know our dialect."""
    ir.Context.current.allow_unregistered_dialects = True
    return ir.Operation.create(name, list(types), list(operands), attributes)


def get_types(context: Any, avals: Sequence[Any]) -> list[Any]:
    module = [context.module_context] if jax.__version_info__ >= (0, 10, 1) else []
    return [mlir.aval_to_ir_type(*module, x) for x in avals]


def lower(
    context: Any, *values: Any, name: str, results: Any, num_operands: int, attributes: Any
) -> Any:
    operands = list(values[:num_operands])
    for x in values[num_operands:]:
        cast = ir.RankedTensorType.get(x.type.shape, ir.IndexType.get())
        operands.append(create_op("arith.index_cast", [cast], [x]).result)
    converted = {key: to_attribute(value) for key, _, value in attributes}
    return create_op(name, get_types(context, results), operands, **converted).results


mlir.register_lowering(operation_p, lower)
