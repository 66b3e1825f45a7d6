"""LU factorizations. `tad.lu` permutes rows, where PyTorch has LAPACK's swaps, counted from 1."""

from tensorad import _ir as ir

from ..indexing import take_along
from .matrices import factorize, get_diagonal, get_shorter_side
from .order import find_first


def factorize_lu(a: ir.Value) -> tuple[ir.Value, ir.Value]:
    """The factors, and the row of `a` that each row of their product is."""
    types = ir.Type(ir.i64, a.shape[:-1]), ir.Type(a.element.real, a.shape[:-2])
    factors, permutation, _ = factorize("lu", a, a.type, *types)
    return factors, ir.cast(permutation, ir.index)


def get_info(factors: ir.Value) -> ir.Value:
    """The number of the first pivot that is zero, or 0 if there is none."""
    is_zero = ir.equal(get_diagonal(factors), 0)
    first = find_first(is_zero, is_zero.rank - 1)
    return ir.reshape(ir.where(first < is_zero.shape[-1], first + 1, 0), factors.shape[:-2])


def to_pivots(permutation: ir.Value, factors: ir.Value) -> ir.Value:
    """Step i swaps with the place where earlier steps have left row `permutation[i]`.

    That is the first of `permutation[i]`, `permutation[permutation[i]]`, ... that is not below i.
    """
    last = permutation.rank - 1
    start = ir.narrow(permutation, last, 0, get_shorter_side(factors))
    steps = ir.iota(start.shape, last)
    [places] = ir.while_loop(
        [start],
        lambda places: ir.extract(ir.reduce_max(places < steps, range(start.rank))),
        lambda places: [ir.where(places < steps, take_along(permutation, last, places), places)],
    )
    return places + 1


def to_permutation(pivots: ir.Value, rows: ir.Size) -> ir.Value:
    """Follows each row of the product back through the swaps."""
    pivots = ir.cast(pivots, ir.index) - 1
    *batch, count = pivots.shape
    ir.check((pivots >= 0) & (pivots < rows), "a pivot must be from 1 to the number of rows")

    def undo(trip: ir.Value, places: ir.Value) -> list[ir.Value]:
        step = count - 1 - trip

        def swap(place: ir.Value, pivot: ir.Value) -> ir.Value:
            other = ir.where(ir.equal(place, pivot), step, place)
            return ir.where(ir.equal(place, step), pivot, other)

        return [ir.elementwise(swap, places, ir.narrow(pivots, len(batch), step, 1))]

    places = ir.iota((*batch, rows), len(batch))
    return places if count == 0 else ir.for_loop(count, [places], undo)[0]
