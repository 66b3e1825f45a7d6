"""The ops that enter and leave level 1, whose derivative or batch the compiler takes."""

from collections.abc import Callable, Sequence

from .builder import emit, join, join_types, op
from .types import Type
from .values import Value


def make_dual(x: Value, tangent: Value) -> Value:
    return op(f"tad.make_dual {x}, {tangent} level 1 : {x.type}", x.type)


def get_tangent(x: Value) -> Value:
    return emit(f"tad.unpack_dual {x} level 1 : {x.type}", x.type, x.type)[1]


def watch(x: Value) -> Value:
    return op(f"tad.watch {x} level 1 : {x.type}", x.type)


def backward(outputs: Sequence[Value], seeds: Sequence[Value], wrt: Sequence[Value]) -> list[Value]:
    text = f"tad.backward {join(outputs)} seeds {join(seeds)} wrt {join(wrt)} level 1"
    return emit(f"{text} : {join_types(outputs)} -> {join_types(wrt)}", *(x.type for x in wrt))


def vjp(function: Callable[..., Value], primals: Sequence[Value], seed: Value) -> list[Value]:
    """The product of `seed` and the Jacobian. `function` must take no derivative itself."""
    watched = list(map(watch, primals))
    return backward([function(*watched)], [seed], watched)


def batch(x: Value, axis: int) -> Value:
    """One example of those along `axis`."""
    type = Type(x.element, (*x.shape[:axis], *x.shape[axis + 1 :]))
    return op(f"tad.batch {x} axis {axis} level 1 : {x.type} -> {type}", type)


def unbatch(x: Value, size: int) -> Value:
    """All `size` examples, along a new first dimension."""
    type = Type(x.element, (size, *x.shape))
    return op(f"tad.unbatch {x} axis 0 level 1 : {x.type} -> {type}", type)
