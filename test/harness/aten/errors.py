"""What cannot be lowered or run is an error that names the op and the user's line."""

import re
from unittest import TestCase

import torch
import torch.nn.functional as F
from torch import tensor

import tensorad
from harness.aten.checking import lower, run
from tensorad.export import ExportError
from tensorad.torch._lowering import lower_graph

X = torch.ones(3, 2)

expect = TestCase().assertRaisesRegex


def check_indices():
    """Each op takes the indices that PyTorch takes. A gradient checks them too."""
    functions = [
        lambda x, i: x[i],
        lambda x, i: x.index_put((i,), x[0]),
        lambda x, i: x.index_put((i,), x[0], True),
        lambda x, i: x.select(0, i.item()),
        lambda x, i: x.index_select(0, i),
        lambda x, i: x.gather(0, i[None]),
        lambda x, i: x.scatter(0, i[None], 2.0),
        lambda x, i: x.scatter_reduce(0, i[None], x, "amax"),
        lambda x, i: x.index_add(0, i, x[:1]),
        lambda x, i: F.embedding(i, x),
    ]

    def call_all(x, *indices):
        return sum(f(x, i).square().sum() for f, i in zip(functions, indices, strict=True))

    good = [tensor([2]) for _ in functions]
    text = lower(call_all, [X, *good], is_symbolic=True)
    for derive in None, "mode=grad wrt=0":
        compiled = tensorad.compile(text, derive, threads=1)
        for number, function in enumerate(functions):
            for bad in -(2**62), -4, -3, -1, 3, 2**62:
                inputs = [X, *good[:number], tensor([bad]), *good[number + 1 :]]
                try:
                    function(X, tensor([bad]))
                except (IndexError, RuntimeError):
                    expect(tensorad.ExecutionError, "out of", run, compiled, inputs)
                else:
                    run(compiled, inputs)


def check_assertions():
    def function(x, y, n):
        torch._assert_async((x > 0).all(), 'x must be "positive"\n')
        count = n.item()
        torch._check(count == 2)
        return x + y, x.new_ones(count)

    class Module(torch.nn.Module):
        forward = staticmethod(function)

    rows = {0: torch.export.Dim("rows")}
    program = torch.export.export(Module(), (X, X + 1, tensor(2)), dynamic_shapes=[rows, rows, {}])
    text = lower_graph(program.run_decompositions().graph_module)
    compiled = tensorad.compile(text, threads=1)
    assert run(compiled, [X[:2], X[:2], tensor(2)])[0].sum() == 8
    expect(tensorad.ExecutionError, 'x must be "positive"', run, compiled, [-X, X, tensor(2)])
    expect(tensorad.ExecutionError, "assertion failed", run, compiled, [X, X, tensor(3)])
    expect(tensorad.ExecutionError, "equality", run, compiled, [X, X[:2], tensor(2)])


def check_locations():
    """A file's name stays text, whatever it holds."""
    torch.library.define("test::unknown", "(Tensor x) -> Tensor")
    torch.library.register_fake("test::unknown", torch.empty_like)
    name = '/a "b")\\ é.py'

    def export(expression):
        space = {"torch": torch}
        source = f"class M(torch.nn.Module):\n def forward(self, x, i):\n  return {expression}"
        exec(compile(source, name, "exec"), space)
        return lower_graph(torch.export.export(space["M"](), (X, tensor([0]))).graph_module)

    place = re.escape(f"{name}:3:")
    expect(ExportError, f"{place} .* test.unknown", export, "torch.ops.test.unknown(x)")
    expect(
        ExportError,
        f"{place} .* torch.float8_e5m2",
        export,
        "torch.zeros(2, dtype=torch.float8_e5m2)",
    )
    compiled = tensorad.compile(export("x[i]"), threads=1)
    expect(tensorad.ExecutionError, place, run, compiled, [X, tensor([3])])


def check_refusal():
    reason = 'it calls "f" }'
    text = lower(lambda x: x + torch.ops.tensorad.refuse(x.sum(), reason), [X])
    assert run(tensorad.compile(text, threads=1), [X])[0].equal(X)
    for mode in "jvp", "vjp":
        expect(tensorad.CompileError, reason, tensorad.compile, text, f"mode={mode}")


def check_errors():
    check_refusal()
    check_indices()
    check_assertions()
    check_locations()
