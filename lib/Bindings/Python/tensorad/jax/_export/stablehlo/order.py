"""Sorts, `top_k` and cumulative ops."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxlib.mlir import ir

from ..operations import create, create_like, describe
from .expansion import Expansion, apply_region, lowers
from .matching import get_case, get_terminator, match, match_splat


def to_signed(x: Any) -> Any:
    """TensorAD's integers are signed. This keeps their order."""
    if not jnp.issubdtype(x.dtype, jnp.unsignedinteger):
        return x
    signed = np.dtype(f"i{x.dtype.itemsize}")
    return x.view(signed) ^ np.iinfo(signed).min


def from_signed(x: Any, dtype: Any) -> Any:
    return x if x.dtype == dtype else (x ^ np.iinfo(x.dtype).min).view(dtype)


def match_combiner(op: Any) -> str | None:
    """The one op that its region applies to its two arguments, or "second" if it returns that."""
    block = op.regions[0].blocks[0]
    result, arguments = get_terminator(block).operands[0], list(block.arguments)
    if result == arguments[1]:
        return "second"
    inner = getattr(result.owner, "operation", None)
    if not inner or list(inner.operands) not in (arguments, arguments[::-1]):
        return None
    name = str(inner.name).removeprefix("stablehlo.")
    if str(result.type.element_type) == "i1":
        name = {"or": "maximum", "add": "maximum", "and": "minimum"}.get(name, name)
    if name == "subtract" and list(inner.operands) == arguments:
        return name
    if isinstance(result.type.element_type, ir.ComplexType) and name.endswith("imum"):
        return None
    return name if name in ("add", "multiply", "maximum", "minimum") else None


class Key(NamedTuple):
    argument: int
    """Of the comparator, which has two for each operand."""
    part: str | None = None
    is_canonical: bool = False
    """Whether its zeros are equal and its NaNs last, also in a total order."""
    is_descending: bool = False


def match_comparison(value: Any, *directions: str) -> Any:
    op = match(value, "stablehlo.compare")
    return op if op and get_case(op, "comparison_direction") in directions else None


def match_canonical(value: Any) -> Any:
    """The x of `select(x != x, NaN, select(x == 0, 0, x))`."""
    outer = match(value, "stablehlo.select")
    inner = outer and match(outer.operands[2], "stablehlo.select")
    if not inner:
        return None
    x, nan = inner.operands[2], match_splat(outer.operands[1])
    is_nan = match_comparison(outer.operands[0], "NE")
    is_zero = match_comparison(inner.operands[0], "EQ")
    if not (is_nan and is_zero and list(is_nan.operands) == [x, x] and is_zero.operands[0] == x):
        return None
    has_zeros = match_splat(is_zero.operands[1]) == 0 == match_splat(inner.operands[1])
    return x if has_zeros and nan != nan and not np.signbit(nan) else None


def match_key(value: Any) -> Key | None:
    canonical, part = match_canonical(value), None
    value = value if canonical is None else canonical
    if op := match(value, "stablehlo.real") or match(value, "stablehlo.imag"):
        value, part = op.operands[0], op.name.removeprefix("stablehlo.")
    if not isinstance(value.owner, ir.Block) or isinstance(
        value.type.element_type, ir.ComplexType
    ) != bool(part):
        return None
    return Key(ir.BlockArgument(value).arg_number, part, canonical is not None)


def match_keys(verdict: Any) -> list[Key] | None:
    """The keys of a comparator `a₀ < b₀ | (a₀ == b₀ & (a₁ < b₁ | ...))`."""
    if either := match(verdict, "stablehlo.or"):
        less = match_comparison(either.operands[0], "LT", "GT")
        both = match(either.operands[1], "stablehlo.and")
        equal = both and match_comparison(both.operands[0], "EQ")
        if not (less and equal and list(less.operands) == list(equal.operands)):
            return None
        first, rest = match_keys(less.result), match_keys(both.operands[1])
        return first + rest if first and rest else None
    less = match_comparison(verdict, "LT", "GT")
    a, b = map(match_key, less.operands) if less else (None, None)
    if not a or not b or a != b._replace(argument=b.argument ^ 1):
        return None
    is_greater = get_case(less, "comparison_direction") == "GT"
    is_canonical = a.is_canonical or get_case(less, "compare_type") != "TOTALORDER"
    return [Key(a.argument & ~1, a.part, is_canonical, is_greater != (a.argument > b.argument))]


def read_key(key: Key, operands: tuple[Any, ...]) -> Any:
    x = operands[key.argument // 2]
    x = getattr(x, key.part) if key.part else x
    if key.is_canonical or not jnp.issubdtype(x.dtype, jnp.floating):
        return to_signed(x)
    bits = x.view(f"i{x.dtype.itemsize}")
    return jnp.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)


def take(x: Any, order: Any, axis: int) -> Any:
    return jnp.take_along_axis(x, order, axis, mode="clip")


def sort(*operands: Any, axis: int, keys: tuple[Key, ...]) -> list[Any]:
    """A stable sort by each key, from the last to the first."""
    order = None
    for key in reversed(keys):
        x = read_key(key, operands)
        if x is operands[0] and len(operands) == 1:
            return [create_like("tad.sort", x, axis=axis, descending=key.is_descending)]
        x, positions = x if order is None else take(x, order, axis), describe(x.shape, int)
        [step] = create("tad.argsort", [x], [positions], axis=axis, descending=key.is_descending)
        order = step if order is None else take(order, step, axis)
    return [take(x, order, axis) for x in operands]


def sort_by_region(*operands: Any, axis: int) -> list[Any]:
    """For any comparator: the place of an element is the number of those that precede it."""
    rows = [jnp.moveaxis(x, axis, -1) for x in operands]
    pairs = [y for x in rows for y in jnp.broadcast_arrays(x[..., None, :], x[..., None])]
    precedes = apply_region(*pairs, dtype=bool)
    places = (precedes | (~precedes.mT & jnp.tri(precedes.shape[-1], k=-1, dtype=bool))).sum(-1)
    order = jnp.moveaxis(create_like("tad.argsort", places, axis=places.ndim - 1), -1, axis)
    return [take(x, order, axis) for x in operands]


@lowers("stablehlo.sort")
def lower_sort(op: Any) -> Expansion:
    axis = op.attributes["dimension"].value if "dimension" in op.attributes else -1
    axis %= op.operands[0].type.rank
    if keys := match_keys(get_terminator(op.regions[0].blocks[0]).operands[0]):
        return Expansion(sort, axis=axis, keys=tuple(keys))
    return Expansion(sort_by_region, axis=axis)


def top_k(x: Any, *, k: int) -> list[Any]:
    shape, keys = (*x.shape[:-1], k), to_signed(x)
    results = [describe(shape, keys.dtype), describe(shape, int)]
    values, positions = create("tad.topk", [keys], results, axis=x.ndim - 1)
    return [from_signed(values, x.dtype), positions.astype(jnp.int32)]


@lowers("chlo.top_k")
def lower_top_k(op: Any) -> Expansion:
    return Expansion(top_k, k=op.attributes["k"].value)


def scan_along(combine: Callable[..., Any], x: Any, *, axis: int, reverse: bool) -> Any:
    if not x.size:
        return x
    x = jnp.moveaxis(jnp.flip(x, axis) if reverse else x, axis, 0)
    _, rest = lax.scan(lambda total, term: (combine(total, term),) * 2, x[0], x[1:])
    y = jnp.moveaxis(jnp.concatenate([x[:1], rest]), 0, axis)
    return jnp.flip(y, axis) if reverse else y


def running_sum(x: Any, axis: int, reverse: bool) -> Any:
    """Rounding errors build up along it, so it is in f64."""
    terms, keys = x.astype(float), jnp.zeros(x.shape, jnp.int8)
    sums = create_like("tad.segment_cumsum", terms, keys, axis=axis, reverse=reverse)
    return sums.astype(x.dtype)


def accumulate(x: Any, _: Any, *, combiner: str | None, axis: int, reverse: bool) -> Any:
    if combiner in ("maximum", "minimum"):
        keys = to_signed(jnp.flip(x, axis) if reverse else x)
        y = from_signed(create_like(f"tad.cum{combiner[:3]}", keys, axis=axis), x.dtype)
        return jnp.flip(y, axis) if reverse else y
    if combiner == "add" and jnp.iscomplexobj(x):
        return lax.complex(*(running_sum(part, axis, reverse) for part in (x.real, x.imag)))
    if combiner == "add" and jnp.issubdtype(x.dtype, jnp.floating):
        return running_sum(x, axis, reverse)
    if combiner in ("add", "multiply"):
        terms = x.astype(float) if jnp.issubdtype(x.dtype, jnp.floating) else x
        return scan_along(getattr(jnp, combiner), terms, axis=axis, reverse=reverse).astype(x.dtype)
    return scan_along(lambda *xs: apply_region(*xs, dtype=x.dtype), x, axis=axis, reverse=reverse)


@lowers("stablehlo.reduce_window")
def lower_cumulative(op: Any) -> Expansion | None:
    """JAX writes it as a window that spans an axis, which is padded on one side."""
    window, shape = list(op.attributes["window_dimensions"]), op.operands[0].type.shape
    axes = [i for i, size in enumerate(window) if size != 1]
    if len(op.results) != 1 or len(axes) != 1 or "padding" not in op.attributes:
        return None
    for name in ("window_strides", "base_dilations", "window_dilations"):
        if name in op.attributes and set(op.attributes[name]) != {1}:
            return None
    [axis], padding = axes, list(op.attributes["padding"])
    before, after = padding[2 * axis : 2 * axis + 2]
    if not window[axis] == shape[axis] == before + after + 1 or np.count_nonzero(padding) != 1:
        return None
    return Expansion(accumulate, combiner=match_combiner(op), axis=axis, reverse=after > 0)
