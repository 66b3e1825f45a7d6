"""Ops of the dialect `linalg`."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias

from tensorad import _ir as ir

from .builder import emit, get_module, join, join_types, op, region, terminate
from .types import ElementType, Shape, Size, index
from .values import Operand, Value

# A tensor, and for each of its dimensions the loop that indexes it, or an affine expression in the
# loops d0, d1 and so on, such as "d2 * 2 + d5" or "0".
Indexed: TypeAlias = tuple[Value, Sequence[int | str]]


def format_map(num_loops: int, dims: Sequence[int | str]) -> str:
    loops = join(f"d{loop}" for loop in range(num_loops))
    results = join(f"d{dim}" if isinstance(dim, int) else dim for dim in dims)
    return get_module().alias("map", f"affine_map<({loops}) -> ({results})>")


def emit_generic(
    num_loops: int, inputs: Sequence[Indexed], outputs: Sequence[Indexed], body: ir.Block
) -> list[Value]:
    maps = join(format_map(num_loops, dims) for _, dims in (*inputs, *outputs))
    kinds = ('"parallel"' if loop in outputs[0][1] else '"reduction"' for loop in range(num_loops))
    text = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{join(kinds)}]}}"
    ins, outs = [x for x, _ in inputs], [x for x, _ in outputs]
    if ins:
        text += f" ins({join(ins)} : {join_types(ins)})"
    text += f" outs({join(outs)} : {join_types(outs)}) {body} -> ({join_types(outs)})"
    return emit(text, *(x.type for x in outs))


def generic(
    num_loops: int,
    inputs: Sequence[Indexed],
    outputs: Sequence[Indexed],
    body: Callable[..., Sequence[Value]],
) -> list[Value]:
    """`body` takes an element of each operand. A loop that indexes no output is a reduction."""
    with region(*(x.element for x, _ in (*inputs, *outputs))) as block:
        terminate("linalg.yield", body(*block.arguments))
    return emit_generic(num_loops, inputs, outputs, block)


def copy_indexed(source: Indexed, shape: Shape) -> Value:
    """The tensor of `shape` whose dimensions are the loops that index `source`."""
    out = ir.empty(shape, source[0].element)
    if 0 in shape:
        return out
    return generic(out.rank, [source], [(out, range(out.rank))], lambda a, _: [a])[0]


def loop_index(loop: int) -> Value:
    """In the body of a generic."""
    return emit(f"linalg.index {loop} : index", index)[0]


def get_broadcast_shape(*shapes: Shape) -> tuple[Size, ...]:
    """Only a static size of 1 stretches. Other sizes must agree, at the latest at run time."""
    result: list[Size] = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for dim, size in enumerate(shape, len(result) - len(shape)):
            if result[dim] == 1 or (isinstance(size, int) and size != 1):
                result[dim] = size
    return tuple(result)


def elementwise(
    body: Callable[..., Value], *operands: Operand, shape: Shape | None = None
) -> Value:
    """One generic, over the broadcast of the tensors. `body` gets other operands as they are."""
    tensors = list(dict.fromkeys(x for x in operands if isinstance(x, Value) and x.is_tensor))
    if shape is None:
        shape = get_broadcast_shape(*(x.shape for x in tensors))
    with region(*(x.element for x in tensors)) as block:
        elements: dict[Operand, Value] = dict(zip(tensors, block.arguments, strict=True))
        result = body(*(elements.get(x, x) for x in operands))
        block.arguments.append(Value(get_module().name_value(), result.element, None))
        terminate("linalg.yield", [result])

    def align(x: Value) -> Indexed:
        dims = enumerate(x.shape, len(shape) - x.rank)
        return x, ["0" if size == 1 != shape[loop] else loop for loop, size in dims]

    output = ir.empty(shape, result.element), range(len(shape))
    return emit_generic(len(shape), list(map(align, tensors)), [output], block)[0]


def generate(shape: Shape, body: Callable[..., Value]) -> Value:
    """The tensor whose element at (i, j, ...) is `body(i, j, ...)`."""
    return elementwise(lambda: body(*map(loop_index, range(len(shape)))), shape=shape)


def iota(shape: Shape, dim: int = 0, element: ElementType = index) -> Value:
    """Each element's position along `dim`."""
    return elementwise(lambda: ir.cast(loop_index(dim), element), shape=shape)


def full(shape: Shape, scalar: Operand, element: ElementType) -> Value:
    scalar, out = ir.cast(scalar, element), ir.empty(shape, element)
    text = f"linalg.fill ins({scalar} : {element}) outs({out} : {out.type}) -> {out.type}"
    return op(text, out.type)


def broadcast(x: Value, shape: Shape) -> Value:
    if not x.is_tensor:
        return full(shape, x, x.element)
    padded = (1,) * (len(shape) - x.rank) + x.shape
    if all(old != 1 or new == 1 for old, new in zip(padded, shape, strict=True)):
        return ir.with_shape(ir.reshape(x, padded), shape)
    return elementwise(lambda element: element, x, shape=shape)


def transpose(x: Value, permutation: Sequence[int]) -> Value:
    """Dimension i of the result is dimension `permutation[i]` of `x`."""
    if list(permutation) == list(range(x.rank)):
        return x
    out = ir.empty([x.shape[dim] for dim in permutation], x.element)
    operands = f"ins({x} : {x.type}) outs({out} : {out.type})"
    return op(f"linalg.transpose {operands} permutation = [{join(permutation)}]", out.type)


def reduce(
    combine: Callable[[Value, Value], Value],
    start: Operand,
    x: Value,
    dims: Collection[int],
    keep_dims: bool = False,
) -> Value:
    kept = [dim for dim in range(x.rank) if keep_dims or dim not in dims]
    init = full([1 if dim in dims else x.shape[dim] for dim in kept], start, x.element)
    output: Indexed = init, ["0" if dim in dims else dim for dim in kept]
    return generic(x.rank, [(x, range(x.rank))], [output], lambda a, b: [combine(a, b)])[0]


def reduce_sum(x: Value, dims: Collection[int], keep_dims: bool = False) -> Value:
    return reduce(ir.add, 0, x, dims, keep_dims)


def reduce_product(x: Value, dims: Collection[int], keep_dims: bool = False) -> Value:
    return reduce(ir.multiply, 1, x, dims, keep_dims)


def reduce_max(x: Value, dims: Collection[int], keep_dims: bool = False) -> Value:
    return reduce(ir.maximum, x.element.lowest, x, dims, keep_dims)


def reduce_min(x: Value, dims: Collection[int], keep_dims: bool = False) -> Value:
    return reduce(ir.minimum, x.element.highest, x, dims, keep_dims)


def contract(num_loops: int, a: Indexed, b: Indexed, init: Indexed) -> Value:
    """Adds the products of `a` and `b` to `init`."""
    return generic(num_loops, [a, b], [init], lambda x, y, total: [total + x * y])[0]


def matmul(a: Value, b: Value) -> Value:
    """Of matrices, with the same leading dimensions."""
    init = full((*a.shape[:-1], b.shape[-1]), 0, a.element)
    if a.rank > 3:
        *batch, i, j, k = range(a.rank + 1)
        return contract(k + 1, (a, [*batch, i, k]), (b, [*batch, k, j]), (init, [*batch, i, j]))
    name = "linalg.matmul" if a.rank == 2 else "linalg.batch_matmul"
    operands = f"ins({a}, {b} : {a.type}, {b.type}) outs({init} : {init.type})"
    return op(f"{name} {operands} -> {init.type}", init.type)
