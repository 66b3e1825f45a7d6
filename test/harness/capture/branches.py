"""Python's branches on a tensor's value."""

import torch
from torch.nn.utils.rnn import pack_padded_sequence

from tensorad import ExecutionError
from tensorad.export import export

from .checks import W, X, check, check_refused, raises, run, to_loss


def check_fails(function, x, message):
    program = export(to_loss(function), (W, X))
    with raises(ExecutionError, rf"branches.py:\d+.*{message}"):
        run(program, None, W, x)


def test_checks():
    def checked(w, x):
        assert not x.isnan().any(), "a NaN"
        assert x.max() < 5
        if (x < -5).any():
            raise ValueError("too small")
        return w * x

    check(checked)
    for wrong in X * torch.nan, X + 9, X - 9:
        check_fails(checked, wrong, "own check")


def test_skipped_write_that_is_not_empty():
    def clipped(w, x):
        y = w * x
        if x.max() > 1:
            y[x > 0] = 0
        return y

    check(clipped)
    check_fails(clipped, X / 2, "another branch")


def test_length_of_counts():
    def counted(w, x):
        return w * sum((x.abs().long().flatten().bincount(minlength=2)).tolist()[1:])

    check(counted)
    check_fails(counted, X * 2, "a size breaks an equality")


def test_branches_with_other_effects():
    def counts(w, x):
        count = 0
        if (x > 0).any():
            count += 1
        return w * count

    def rebinds(w, x):
        if (x > 0).any():
            w = w * 2
        return w

    def carries(w, x):
        y, scale = w * x, 1
        for i in range(2):
            if (x > i).any():
                scale = scale + 1
                y[x > i] *= scale
        return y

    def writes_all(w, x):
        y = w * x
        if (x > 0).any():
            y.mul_(2)
        return y

    def writes_a_list(w, x):
        scales = [1]
        if (x > 0).any():
            scales[0] = 2
        return w * scales[0]

    def leaks(w, x):
        kept = [w]
        if (x > 0).any():
            _ = kept.append(w * 2)
        return sum(kept)

    def has_two_ways(w, x):
        y = w * x
        if (x > 0).any():
            y[x > 0] = 0
        else:
            y[x < 0] = 0
        return y

    def averages(w, x):
        y = w * x
        if (x > 2).any():
            y[x > 2] = w[0] * x[x > 2].mean()
        return y

    def asks_twice(w, x):
        assert (x > 0).any() or (x < 0).any()
        return w

    def converts(w, x):
        assert bool((x > 0).any()) is False
        return w

    for function in counts, rebinds, carries, writes_all, writes_a_list, leaks, has_two_ways:
        check_refused(function, "depends on a tensor's value")
    for function in averages, asks_twice, converts:
        check_refused(function, "depends on a tensor's value")


def test_packed_sequences():
    check_refused(lambda w, x: pack_padded_sequence(w * x, [4, 2, 1]).data, "PackedSequence")
