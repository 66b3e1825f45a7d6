"""Compares the values and gradients of lowered functions with PyTorch's."""

from dataclasses import dataclass
from itertools import islice

import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_leaves

import tensorad
from harness.cases import is_selected
from tensorad.torch._decompositions import get_decompositions
from tensorad.torch._lowering import lower_graph

torch.set_num_threads(1)
torch.manual_seed(0)
DECOMPOSITIONS = get_decompositions()
GROUP_SIZE = 24


@dataclass
class Case:
    name: str
    function: object
    inputs: tuple
    # If given, sizes are symbolic, and the program also runs on these.
    other_inputs: tuple | None = None
    has_gradient: bool = True


def is_inexact(x):
    return torch.is_tensor(x) and (x.is_floating_point() or x.is_complex())


def lower(function, inputs, is_symbolic=False):
    mode = "symbolic" if is_symbolic else "fake"
    trace = make_fx(function, DECOMPOSITIONS, mode, _allow_non_fake_inputs=True)
    # A trace takes one tensor that is passed twice for one argument.
    return lower_graph(trace(*(x.detach() if torch.is_tensor(x) else x for x in inputs)))


def run(compiled, inputs):
    inputs = [x.contiguous() if torch.is_tensor(x) else x for x in inputs]
    return compiled.call(inputs, torch.from_dlpack)


def compare(got, want):
    tolerance = {2: 2e-2, 4: 2e-5}.get(want.real.element_size(), 1e-11) if is_inexact(want) else 0
    torch.testing.assert_close(got, want, rtol=tolerance, atol=tolerance, equal_nan=True)


def split(values, counts):
    values = iter(values)
    return [list(islice(values, count)) for count in counts]


def check_together(cases):
    """As one program, which is much quicker to compile than many."""
    counts = [len(case.inputs) for case in cases]

    def call_all(*inputs):
        parts = zip(cases, split(inputs, counts), strict=True)
        return tree_leaves([case.function(*part) for case, part in parts])

    runs = [[x for case in cases for x in case.inputs]]
    if cases[0].other_inputs:
        runs.append([x for case in cases for x in case.other_inputs])
    text = lower(call_all, runs[0], len(runs) > 1)
    wrt = [i for i, x in enumerate(runs[0]) if is_inexact(x) and cases[0].has_gradient]
    derive = f"mode=vjp wrt={','.join(map(str, wrt))}" if wrt else None
    compiled = tensorad.compile(text, derive, threads=1)

    for inputs in runs:
        leaves = [x.detach().requires_grad_() if i in wrt else x for i, x in enumerate(inputs)]
        want, cotangents = call_all(*leaves), []
        if wrt:
            results = list(filter(is_inexact, want))
            cotangents = [torch.randn(y.shape, dtype=y.dtype) for y in results]
            pairs = [(y, c) for y, c in zip(results, cotangents, strict=True) if y.requires_grad]
            arguments = [leaves[i] for i in wrt]
            ends, seeds = zip(*pairs, strict=True)
            want += torch.autograd.grad(ends, arguments, seeds, materialize_grads=True)
        got = run(compiled, [*inputs, *cotangents])
        for number, (x, y) in enumerate(zip(got, want, strict=True)):
            try:
                compare(x, torch.as_tensor(y, dtype=None if torch.is_tensor(y) else x.dtype))
            except AssertionError as error:
                raise AssertionError(f"result {number} is\n{x}\nand not\n{y}\n{error}") from None


def find_faults(cases):
    try:
        check_together(cases)
    except Exception as error:
        if len(cases) == 1:
            return [f"{cases[0].name}: {type(error).__name__}: {error}"]
        faults = find_faults(cases[::2]) + find_faults(cases[1::2])
        return faults or [f"{[case.name for case in cases]} fail only together: {error}"]
    return []


def check_all(cases):
    """Checks each case, or those that the command line names."""
    groups = {}
    for case in cases:
        if is_selected(case.name):
            groups.setdefault((bool(case.other_inputs), case.has_gradient), []).append(case)
    faults = []
    for group in groups.values():
        for i in range(0, len(group), GROUP_SIZE):
            faults += find_faults(group[i : i + GROUP_SIZE])
    print(*faults, f"{len(faults)} faults", sep="\n\n")
    return not faults
