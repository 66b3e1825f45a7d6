"""Functions of our own, as samples of OpInfo."""

from functools import partial

import torch
from opinfo.comparing import Options, check_group
from opinfo.samples import Sample
from torch.testing._internal.opinfo.core import SampleInput


def make_sample(number, function, *arguments, dtype=torch.float64):
    """An argument that is a shape becomes a random tensor, by which it is differentiated."""
    op = partial(function)
    op.name = ""
    first, *rest = (
        torch.randn(x, dtype=dtype, requires_grad=True) if isinstance(x, tuple) else x
        for x in arguments
    )
    return Sample(op, number, SampleInput(first, args=tuple(rest)))


def check(samples, order=1):
    return check_group(samples, Options(torch.float64, None, order, False, False, 0))
