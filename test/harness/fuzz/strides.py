"""Random slices whose strides are known only at run time, and writes to them."""

from harness.fuzz.integers import Integers
from harness.fuzz.straight import listed, operands
from harness.fuzz.writer import SCALAR, kind


def strided_slice(w, x, counts, allows_zero):
    """The offsets, sizes and strides of a slice that runs forwards or backwards within `x`."""
    n, offsets, strides = Integers(w), [], []
    for count, whole in zip(counts, x.shape, strict=True):
        reach = (whole - 1) // max(count - 1, 1)
        if not reach or (len(counts) > 1 and w.chance(0.3)):
            offsets.append(0)
            strides.append(1)
            continue
        source = w.argument(SCALAR, "index", 0, 99)
        stride = n.apply("subi", n.apply("remui", source, 2 * reach + allows_zero), reach)
        if not allows_zero:
            stride = n.select(n.compare("slt", stride, 0), stride, n.apply("addi", stride, 1))
        offset = n.apply("maxsi", n.apply("muli", stride, 1 - count), 0)
        offsets.append(f"%{offset.name}")
        strides.append(f"%{stride.name}")
    return f"%{x.name}{listed(offsets)} {counts} {listed(strides)}"


def updated(w, x):
    """`x`, after a write that a buffer could take in place."""
    if w.chance(0.6):
        scalar, where = w.like(SCALAR), listed(map(w.index, x.shape))
        return w.define(x.dims, f"tensor.insert %{scalar.name} into %{x.name}{where} : $")
    return w.define(x.dims, f"linalg.add {operands([x, w.like(x.dims)], x)} -> $")


@kind(6)
def run_time_strides(w, step):
    x = w.tensor(filled=True)
    # Unlike an argument, a tensor that nothing else uses may be overwritten.
    x = w.apply("math.sin", x) if w.chance(0.7) else x
    counts = [w.choice([whole, w.randint(1, whole), (whole + 1) // 2]) for whole in x.shape]
    where = strided_slice(w, x, counts, allows_zero=w.chance(0.6))
    part = w.define(tuple(map(str, counts)), f"tensor.extract_slice {where} : {x.type} to $")
    part = updated(w, part) if w.chance(0.8) else part
    if w.chance(0.6):
        return [part]
    # The order of writes to one element is not defined.
    where = strided_slice(w, x, counts, allows_zero=False)
    return [w.define(x.dims, f"tensor.insert_slice %{part.name} into {where} : {part.type} into $")]
