"""The loss of connectionist temporal classification, as a loop over time.

Its derivative is the true one. PyTorch's adds the probabilities, which a `log_softmax` cancels.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import torch

from tensorad import _ir as ir

from .data_dependent import get_offsets
from .graph import Call
from .indexing import take_along, to_indices
from .registry import lowers

aten = torch.ops.aten
Lengths = ir.Value | Sequence[ir.Size]


def trace_ctc_loss(log_probs: Any, *_: Any) -> tuple[Any, Any]:
    """PyTorch cannot trace it, for the size of a result that only its own backward pass reads."""
    return log_probs.new_empty(log_probs.size(1)), log_probs.new_empty(0)


for op in (aten._ctc_loss.default, aten._ctc_loss.Tensor):
    torch.library.register_fake(op, trace_ctc_loss, allow_override=True)


def to_column(lengths: Lengths) -> ir.Value:
    if not isinstance(lengths, ir.Value):
        lengths = ir.concat([ir.full([1], length, ir.index) for length in lengths], 0)
    return ir.reshape(ir.cast(lengths, ir.index), (ir.product(lengths.shape), 1))


def add_logs(*terms: ir.Value) -> ir.Value:
    """Of scalars. Where all are -inf, every derivative is 0."""
    largest = ir.detach(reduce(ir.maximum, terms))
    is_impossible = ir.equal(largest, -math.inf)
    shift = ir.where(is_impossible, 0, largest)
    total = reduce(ir.add, (ir.math("exp", term - shift) for term in terms))
    return largest + ir.math("log", ir.where(is_impossible, 1, total))


def move_right(x: ir.Value, count: int, fill: ir.Operand) -> ir.Value:
    return ir.narrow(ir.pad(x, [0, count], [0, 0], fill), 1, 0, x.shape[1])


def get_states(targets: ir.Value, lengths: ir.Value, blank: int) -> ir.Value:
    """For each sequence, its labels with a blank before, between and after them."""
    batch, longest = lengths.shape[0], targets.shape[-1]
    if targets.rank == 2:
        ir.check(lengths <= longest, "a target's length is more than the targets' width")
        starts = ir.iota([batch, 1]) * longest
    else:
        starts = ir.reshape(get_offsets(ir.flatten(lengths))[0], lengths.shape)
        longest = ir.extract(ir.reduce_max(lengths, [0, 1]))
    states = ir.iota([batch, 2 * longest + 1], 1)
    is_label = ir.equal(states % 2, 1) & (states < 2 * lengths)
    labels = ir.take(ir.flatten(targets), 0, ir.where(is_label, starts + states // 2, -1))
    return ir.where(is_label, ir.cast(labels, ir.index), blank)


@lowers(aten._ctc_loss.default, aten._ctc_loss.Tensor)
def ctc_loss(
    call: Call,
    log_probs: ir.Value,
    targets: ir.Value,
    input_lengths: Lengths,
    target_lengths: Lengths,
    blank: int,
    _: bool,
) -> tuple[ir.Value, None]:
    if call.is_used(1):
        raise NotImplementedError("it does not keep the table of its recursion")
    steps, batch, classes = log_probs.shape
    durations, lengths = (
        ir.with_shape(to_column(x), (batch, 1)) for x in (input_lengths, target_lengths)
    )
    ir.check((durations >= 0) & (durations <= steps), "an input's length is out of range")
    ir.check(lengths >= 0, "a target's length is negative")
    labels = get_states(targets, lengths, blank)
    shape = labels.shape
    emissions = ir.gather(
        log_probs, [to_indices(labels, classes)], [0, 1, ir.INDEXED], [1, 2], (steps, *shape)
    )
    # A path may jump over a blank, unless the labels on its two sides are the same.
    may_jump = ir.not_equal(labels, move_right(labels, 2, blank))

    def step(t: ir.Value, old: ir.Value) -> list[ir.Value]:
        jumps = ir.where(may_jump, move_right(old, 2, -math.inf), -math.inf)
        arrivals = ir.elementwise(add_logs, old, move_right(old, 1, -math.inf), jumps)
        new = arrivals + ir.reshape(ir.narrow(emissions, 0, t, 1), shape)
        return [ir.where(t < durations, new, old)]

    start = ir.where(ir.iota(shape, 1) > 0, ir.constant(-math.inf, log_probs.element), 0)
    (paths,) = ir.for_loop(steps, [start], step)
    # A path ends on the last label, or on the blank after it.
    ends = (take_along(x, 1, 2 * lengths) for x in (paths, move_right(paths, 1, -math.inf)))
    return -ir.reshape(ir.elementwise(add_logs, *ends), call.shape), None
