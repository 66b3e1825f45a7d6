"""Branches, loops and checkpoints, against the same in Python."""

import torch
from torch._higher_order_ops import map, scan, while_loop
from torch.utils.checkpoint import checkpoint, checkpoint_sequential

from .checks import check, check_refused
from .custom_functions import Saving


def is_traced(x):
    return type(x) is not torch.Tensor


def cond(condition, then, otherwise, operands=()):
    """Eager PyTorch would compile the branches, and take no second derivative."""
    if is_traced(condition):
        return torch.cond(condition, then, otherwise, operands)
    return (then if condition else otherwise)(*operands)


def loop(goes_on, body, carried):
    if is_traced(carried[-1]):
        return while_loop(goes_on, body, carried)
    while goes_on(*carried):
        carried = body(*carried)
    return carried


def run_scan(body, carried, rows):
    if is_traced(rows):
        return scan(body, carried, rows)
    results = []
    for row in rows:
        carried, result = body(carried, row)
        results.append(result)
    return carried, torch.stack(results)


def test_cond():
    def function(w, x):
        def then(y):
            return {"a": y.sin() * w, "b": cond(y[0, 1] > 0, w.exp, lambda: Saving.apply(w))}

        def otherwise(y):
            return {"a": y.detach() * w, "b": w * torch.tensor([1.0, 2.0, 3.0])}

        return [cond(sign * x[0, 0] > 0, then, otherwise, (w * x,)) for sign in (1, -1)]

    check(function, holds="scf.if")
    check(function, order=1, dynamic_batch=True)


def test_branch_that_would_fault():
    def function(w, x):
        index = (x[0, 0] * 10).long()
        return cond(index < 3, lambda: w[index[None]], lambda: w[:1] * 2)

    check(function, order=1)


def test_while_loop():
    def function(w, x):
        def body(count, y):
            return count + 1, y * 1.2 + (w * x).tanh()

        return loop(lambda _, y: y.abs().sum() < 20, body, (torch.tensor(0), w * x))

    check(function, holds="scf.while")
    check(function, order=1, dynamic_batch=True)


def test_scan():
    def function(w, x):
        def body(state, row):
            state = {"h": (state["h"] * w + row).tanh()}
            return state, state["h"].sum() * row

        return run_scan(body, {"h": w * 2}, x * w)

    check(function, holds="scf.for")
    check(function, order=1, dynamic_batch=True)
    check(lambda w, x: map(lambda row: row.sin() * w, x) if is_traced(x) else x.sin() * w, order=1)


def test_checkpoint():
    def function(w, x):
        def block(y):
            return checkpoint(torch.tanh, y * w, use_reentrant=False).exp(), Saving.apply(y)

        return checkpoint(block, w + x, use_reentrant=False)

    assert check(function).text.count("tad.checkpoint") == 2
    check(function, order=1, dynamic_batch=True)


def test_checkpoint_of_other_kinds():
    def function(w, x):
        y = checkpoint_sequential([torch.sin, torch.exp], 2, w * x, use_reentrant=False)
        y = checkpoint(lambda y: y[y > 1].log(), y, use_reentrant=False)
        # PyTorch runs this kind only under `backward`.
        return checkpoint(torch.cos, y, use_reentrant=True) if is_traced(y) else y.cos()

    assert check(function, order=1).text.count("tad.checkpoint") == 3


def test_refusals():
    def writing(w, x):
        return torch.cond(w[0] > 0, lambda: x.add_(1) * w, lambda: x * w)

    def leaking(w, x):
        seen = []
        scan(lambda h, row: (seen.append(h) or h + row, row * 2), w * 2, x)
        return seen

    def differentiating(w, x):
        return torch.autograd.grad(torch.cond(w[0] > 0, w.sin, w.cos).sum(), w)

    check_refused(writing, "writes to a tensor from outside")
    check_refused(leaking, "used outside")
    check_refused(differentiating, "cannot pass torch.cond")
    check_refused(lambda w, x: torch.cond(w[0] > 0, w.sin, x.sin), "branches differ")
    check_refused(lambda w, x: w if x.sum() > 0 else -w, "depends on a tensor's value")
    check_refused(lambda w, x: w @ x, "tracing raised RuntimeError")
