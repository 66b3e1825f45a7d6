"""Writes MLIR as text, with no bindings of MLIR and no knowledge of a framework.

    with ir.Module() as module:
        ir.function("main", [ir.Type(ir.f32, (None, 3))], lambda x: [ir.reduce_sum(x * x, [1])])
    text = str(module)

Each function here appends ops to the block that is being built. Arithmetic takes scalars, tensors,
which it broadcasts, and Python's numbers, which take the type of the other operand. It promotes
nothing. A size is an `int` or a scalar of type `index`, and the same code serves both.
"""

# ruff: noqa: F401
# mypy: implicit-reexport

from .arithmetic import (
    absolute,
    add,
    apply,
    bitcast,
    bitwise,
    cast,
    compare,
    conj,
    detach,
    divide,
    equal,
    floor_divide,
    imag,
    invert,
    is_nan,
    make_complex,
    math,
    maximum,
    minimum,
    multiply,
    negate,
    not_equal,
    real,
    remainder,
    shift_left,
    shift_right,
    subtract,
    truncating_divide,
    truncating_remainder,
    where,
)
from .builder import (
    Block,
    Function,
    Module,
    call,
    constant,
    dense,
    emit,
    function,
    get_module,
    join,
    join_types,
    located,
    op,
    quote,
    region,
    splat,
)
from .control import check, for_loop, if_else, while_loop
from .indexing import INDEXED, gather, scatter, take
from .levels import backward, batch, get_tangent, make_dual, unbatch, vjp, watch
from .structured import (
    Indexed,
    broadcast,
    contract,
    copy_indexed,
    elementwise,
    full,
    generate,
    generic,
    get_broadcast_shape,
    iota,
    loop_index,
    matmul,
    reduce,
    reduce_max,
    reduce_min,
    reduce_product,
    reduce_sum,
    transpose,
)
from .tensors import (
    concat,
    empty,
    extract,
    extract_slice,
    flatten,
    flip,
    from_scalar,
    insert,
    insert_slice,
    move_dim,
    narrow,
    pad,
    product,
    reshape,
    with_shape,
)
from .types import (
    ElementType,
    Shape,
    Size,
    Type,
    bf16,
    complex64,
    complex128,
    f16,
    f32,
    f64,
    i1,
    i8,
    i16,
    i32,
    i64,
    index,
    u8,
    u16,
    u32,
    u64,
)
from .values import Number, Operand, Value
