"""What the lowerings of matrices share. The dimensions before the last two are a batch."""

from collections.abc import Callable

from tensorad import _ir as ir

from ..own_ops import overwrite


def format_flags(**flags: bool) -> str:
    names = [name for name, is_set in flags.items() if is_set]
    return f" {{{ir.join(names)}}}" if names else ""


def transpose(a: ir.Value) -> ir.Value:
    return ir.move_dim(a, -1, -2)


def adjoint(a: ir.Value) -> ir.Value:
    return ir.conj(transpose(a))


def as_row(vectors: ir.Value) -> ir.Value:
    return ir.reshape(vectors, (*vectors.shape[:-1], 1, vectors.shape[-1]))


def as_column(vectors: ir.Value) -> ir.Value:
    return ir.reshape(vectors, (*vectors.shape, 1))


def as_matrix(numbers: ir.Value) -> ir.Value:
    return ir.reshape(numbers, (*numbers.shape, 1, 1))


def scale_columns(a: ir.Value, factors: ir.Value) -> ir.Value:
    return a * ir.cast(as_row(factors), a.element)


def map_positions(body: Callable[..., ir.Value], *matrices: ir.Value) -> ir.Value:
    """`body` takes a row, a column, and the element there of each of `matrices`."""
    rank = matrices[0].rank
    return ir.elementwise(
        lambda *x: body(ir.loop_index(rank - 2), ir.loop_index(rank - 1), *x), *matrices
    )


def identity(shape: ir.Shape, element: ir.ElementType) -> ir.Value:
    return ir.generate(shape, lambda *at: ir.cast(ir.equal(at[-2], at[-1]), element))


def get_triangle(a: ir.Value, upper: bool) -> ir.Value:
    return map_positions(lambda i, j, x: ir.where(i <= j if upper else i >= j, x, 0), a)


def get_unit_lower_triangle(a: ir.Value) -> ir.Value:
    return map_positions(lambda i, j, x: ir.where(i > j, x, ir.cast(ir.equal(i, j), x.element)), a)


def get_shorter_side(a: ir.Value) -> ir.Size:
    rows, columns = a.shape[-2:]
    return rows if rows == columns else ir.minimum(rows, columns)


def get_diagonal(a: ir.Value) -> ir.Value:
    shape = (*a.shape[:-2], get_shorter_side(a))
    if 0 in shape:
        return ir.empty(shape, a.element)
    return ir.generate(shape, lambda *at: ir.extract(a, [*at, at[-1]]))


def read_hermitian(a: ir.Value, upper: bool = False) -> ir.Value:
    """The operand for an op that reads a lower triangle, from that triangle of `a`.

    PyTorch's gradient is Hermitian, as if the op had read the mean of both triangles.
    """
    mirrored = adjoint(a)
    return overwrite((a + mirrored) * 0.5, mirrored if upper else a)


def map_square(name: str, a: ir.Value) -> ir.Value:
    """An op that gives a square matrix the type that it has."""
    return ir.op(f"tad.{name} {a} : {a.type}", a.type)


def factorize(name: str, a: ir.Value, *results: ir.Type, flags: str = "") -> list[ir.Value]:
    return ir.emit(f"tad.{name} {a}{flags} : {a.type} -> {ir.join(results)}", *results)


def solve_triangular(a: ir.Value, b: ir.Value, **flags: bool) -> ir.Value:
    text = f"tad.solve_triangular {a}, {b}{format_flags(**flags)} : {a.type}, {b.type}"
    return ir.op(text, b.type)


def take_rows(a: ir.Value, rows: ir.Value) -> ir.Value:
    """Row i of the result is row `rows[i]` of `a`."""
    *batch, row, column = range(a.rank)
    return ir.gather(a, [rows], [*batch, ir.INDEXED, column], [*batch, row], a.shape)


def solve_batches(
    solve: Callable[[ir.Value], ir.Value], a: ir.Value, b: ir.Value, left: bool = True
) -> ir.Value:
    """Broadcasts `b` against `a` for a `solve` that takes columns with the batch of `a`.

    Right-hand sides that share a matrix become further columns, so it is neither copied nor
    factorized again. Unless `left`, they are the rows of `b`.
    """
    batch = ir.get_broadcast_shape(a.shape[:-2], b.shape[:-2])
    own = (1,) * (len(batch) + 2 - a.rank) + a.shape[:-2]
    shared = [dim for dim, size in enumerate(own) if size == 1]
    rows, columns = (len(batch), len(batch) + 1) if left else (len(batch) + 1, len(batch))
    order = [*(dim for dim in range(len(batch)) if dim not in shared), rows, *shared, columns]
    b = ir.transpose(ir.broadcast(b, (*batch, *b.shape[-2:])), order)
    count = ir.product(b.shape[-len(shared) - 1 :])
    x = ir.reshape(solve(ir.reshape(b, (*a.shape[:-1], count))), b.shape)
    return ir.transpose(x, [order.index(dim) for dim in range(len(order))])
