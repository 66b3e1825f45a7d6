"""Generates the Python that runs before and after a compiled function."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Proxy
from torch.fx.proxy import GraphAppendingTracer
from torch.utils._sympy.interp import sympy_interp
from torch.utils._sympy.reference import PythonReferenceAnalysis

from tensorad.torch._lowering.symbols import SYMBOLIC


class EagerCode:
    """A function whose first arguments are like `inputs`, and give the symbols their values."""

    def __init__(self, inputs: Iterable[Any]) -> None:
        self.inputs = list(inputs)
        self.graph = Graph()
        self.tracer = GraphAppendingTracer(self.graph)
        self.arguments: list[Any] = []
        for _ in self.inputs:
            self.add_argument()

    def add_argument(self) -> Any:
        self.arguments.append(Proxy(self.graph.placeholder(f"x{len(self.arguments)}"), self.tracer))
        return self.arguments[-1]

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return self.tracer.create_proxy("call_function", function, args, kwargs)

    def find(self, symbol: Any) -> Any:
        def is_symbol(x: Any) -> bool:
            return isinstance(x, SYMBOLIC) and x.node.expr == symbol

        for x, argument in zip(self.inputs, self.arguments, strict=False):
            if is_symbol(x):
                return argument
            for dim in range(x.dim() if isinstance(x, torch.Tensor) else 0):
                if is_symbol(x.size(dim)):
                    return argument.size(dim)
                if is_symbol(x.stride(dim)):
                    return argument.stride(dim)
        raise LookupError(f"no input gives the value of {symbol}")

    def evaluate(self, x: Any) -> Any:
        """The value at run time of a number, or of a sequence of them."""
        if isinstance(x, list | tuple):
            values = list(map(self.evaluate, x))
            return self.call(torch.Size, values) if isinstance(x, torch.Size) else values
        if not isinstance(x, SYMBOLIC):
            return x
        symbols = {symbol: self.find(symbol) for symbol in x.node.expr.free_symbols}
        return sympy_interp(PythonReferenceAnalysis, symbols, x.node.expr)

    def finish(self, results: Iterable[Any]) -> Callable[..., Any]:
        self.graph.output(self.tracer.create_arg(tuple(results)))
        forward: Callable[..., Any] = GraphModule({}, self.graph).forward
        return forward
