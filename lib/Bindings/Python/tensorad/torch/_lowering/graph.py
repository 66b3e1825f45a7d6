"""Walks a graph, and calls the lowering of each node."""

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import Any

import torch
from torch._ops import OpOverload
from torch.fx.node import map_arg
from torch.utils._pytree import tree_leaves

from tensorad import _ir as ir
from tensorad.export.program import ExportError

from .dtypes import from_external, get_element, lower_constant, to_external
from .locations import add_place, format_target, get_location
from .registry import LOWERINGS
from .symbols import SYMBOLIC, Symbols

RESULT_KEYWORDS = {"dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking"}
NUMBER_TYPES = {
    **dict.fromkeys((bool, torch.SymBool), ir.i1),
    **dict.fromkeys((int, torch.SymInt), ir.index),
    **dict.fromkeys((float, torch.SymFloat), ir.f64),
    complex: ir.complex128,
}


def get_fake(node: Any) -> Any:
    return node.meta.get("val")


def get_type(fake: Any) -> ir.Type:
    """That of a tensor or a number, with no dynamic size known."""
    if not isinstance(fake, torch.Tensor):
        return ir.Type(NUMBER_TYPES[type(fake)])
    if fake.layout != torch.strided or fake.is_nested:
        raise NotImplementedError("only dense tensors are supported")
    sizes = (size.node.expr if isinstance(size, torch.SymInt) else size for size in fake.shape)
    shape = [int(size) if isinstance(size, int) or size.is_Integer else None for size in sizes]
    return ir.Type(get_element(fake.dtype), shape)


class Call:
    """What a lowering knows of its node, beside the arguments."""

    def __init__(self, node: Any, importer: "Importer") -> None:
        self.node, self.target, self.importer = node, node.target, importer
        self.symbols = importer.symbols
        # The fake tensor, or tuple of them, that stands for the result.
        self.fake = get_fake(node)

    def get_fake_argument(self, position: int) -> Any:
        return map_arg(self.node.args[position], get_fake)

    def get_type(self, result: int = 0) -> ir.Type:
        return get_type(tree_leaves(self.fake)[result])

    def get_element(self, result: int = 0) -> ir.ElementType:
        return get_element(tree_leaves(self.fake)[result].dtype)

    def get_shape(self, result: int = 0) -> tuple[ir.Size, ...]:
        return tuple(map(self.symbols.get_size, tree_leaves(self.fake)[result].shape))

    @cached_property
    def element(self) -> ir.ElementType:
        """That of the first result."""
        return self.get_element()

    @cached_property
    def shape(self) -> tuple[ir.Size, ...]:
        """That of the first result, unless this op is the first to tell a size: see `has_shape`."""
        return self.get_shape()

    @property
    def has_shape(self) -> bool:
        return all(map(self.symbols.knows, tree_leaves(self.fake)[0].shape))

    def is_used(self, result: int) -> bool:
        return any(
            user.target is not operator.getitem or user.args[1] == result
            for user in self.node.users
            if user in self.importer.live
        )

    def inline(self, subgraph: Any, arguments: Sequence[Any]) -> list[Any]:
        """Lowers a `GraphModule` into the current block, which may be a region's."""
        return Importer(subgraph, Symbols(self.symbols)).run(arguments)

    def outline(self, name: str, subgraph: Any, arguments: Sequence[ir.Type]) -> ir.Function:
        """Lowers a `GraphModule` into a private function, with an argument for each placeholder."""
        return ir.function(
            name, arguments, lambda *values: to_values(Importer(subgraph, Symbols()).run(values))
        )


def to_values(results: Sequence[Any]) -> list[ir.Value]:
    return [
        x if isinstance(x, ir.Value) else ir.constant(x, NUMBER_TYPES[type(x)])
        for x in results
        if x is not None
    ]


def has_effect(node: Any) -> bool:
    """A check has no result."""
    if isinstance(node.target, OpOverload):
        return not node.target._schema.returns or bool(node.target._schema.is_mutable)
    return bool(node.op == "output")


def find_live_nodes(graph: Any) -> set[Any]:
    live = set()
    for node in reversed(graph.nodes):
        if has_effect(node) or any(user in live for user in node.users):
            live.add(node)
    return live


def bind_arguments(op: Any, args: Any, kwargs: Any) -> tuple[list[Any], dict[str, Any]]:
    positional, keywords = list(args), {}
    for argument in op._schema.arguments[len(args) :]:
        value = kwargs.get(argument.name, argument.default_value)
        if not argument.kwarg_only:
            positional.append(value)
        elif argument.name not in RESULT_KEYWORDS:
            keywords[argument.name] = value
    return positional, keywords


@contextmanager
def at(node: Any) -> Iterator[None]:
    """Gives new ops the node's location, and names both in an error."""
    location = get_location(node)
    try:
        with ir.located(*location) if location else nullcontext():
            yield
    except ExportError:
        raise
    except Exception as error:
        reason = str(error) if isinstance(error, NotImplementedError) else repr(error)
        message = f"cannot lower {format_target(node)}: {reason}"
        raise ExportError(add_place(message, location)) from error


class Importer:
    def __init__(self, module: Any, symbols: Symbols) -> None:
        self.module, self.symbols = module, symbols
        self.live = find_live_nodes(module.graph)
        self.values: dict[Any, Any] = {}

    def run(self, arguments: Sequence[Any]) -> list[Any]:
        """Takes a value for each placeholder, and gives the leaves of the output."""
        pairs = zip(self.module.graph.find_nodes(op="placeholder"), arguments, strict=True)
        # A size that is read from a tensor lets the compiler prove more than one that is passed.
        for node, x in sorted(pairs, key=lambda pair: isinstance(get_fake(pair[0]), SYMBOLIC)):
            with at(node):
                self.values[node] = self.conform(x, get_fake(node), is_checked=True)
        for node in self.module.graph.nodes:
            if node in self.live and node.op not in ("placeholder", "output"):
                with at(node):
                    self.values[node] = self.lower(node)
        return list(tree_leaves(self.look_up(self.module.graph.output_node().args)))

    def look_up(self, arguments: Any) -> Any:
        return map_arg(arguments, self.values.__getitem__)

    def lower(self, node: Any) -> Any:
        if node.op == "get_attr":
            attribute = operator.attrgetter(node.target)(self.module)
            return lower_constant(attribute) if torch.is_tensor(attribute) else attribute
        if node.target not in LOWERINGS:
            raise NotImplementedError("this op is not supported")
        args, kwargs = self.look_up(node.args), self.look_up(node.kwargs)
        if isinstance(node.target, OpOverload):
            args, kwargs = bind_arguments(node.target, args, kwargs)
        result = LOWERINGS[node.target](Call(node, self), *args, **kwargs)
        return self.conform(result, get_fake(node), "unbacked_bindings" in node.meta)

    def conform(self, x: Any, fake: Any, is_checked: bool) -> Any:
        """Gives a result the dtype and the sizes that PyTorch says, and binds their new symbols.

        Sizes that come from outside or from data are checked against what the trace assumed.
        """
        if isinstance(x, list | tuple) and isinstance(fake, list | tuple):
            return [self.conform(*pair, is_checked) for pair in zip(x, fake, strict=True)]
        if isinstance(fake, SYMBOLIC) and x is not None:
            if isinstance(x, ir.Value):
                x = ir.cast(x, NUMBER_TYPES[type(fake)])
            if not self.symbols.knows(fake):
                self.symbols.bind(fake, x)
            return x
        if not isinstance(x, ir.Value) or not isinstance(fake, torch.Tensor):
            return x
        shape = []
        for size, traced in zip(x.shape, fake.shape, strict=True):
            if not self.symbols.knows(traced):
                self.symbols.bind(traced, size)
            shape.append(self.symbols.get_size(traced))
            if is_checked and shape[-1] != size:
                agrees = ir.equal(ir.cast(size, ir.index), shape[-1])
                ir.check(agrees, "a size breaks an equality that held when the model was traced")
        return ir.with_shape(ir.cast(x, get_type(fake).element), shape)


def lower_graph(module: Any) -> str:
    """The text of a function `@main`. Every node needs a fake value in `meta["val"]`.

    It has an argument for each placeholder that is a tensor or a symbolic number, and a result for
    each leaf of the output that is not None. Numbers are scalars of `i64`, `f64` or `i1`. Tensors
    are passed by their elements, so their strides and conjugate bits are the caller's to resolve.
    """
    placeholders = module.graph.find_nodes(op="placeholder")
    types: dict[Any, ir.Type] = {}

    def build(*values: ir.Value) -> list[ir.Value]:
        passed = dict(zip(types, values, strict=True))

        def get_argument(node: Any) -> Any:
            if node in passed:
                return from_external(passed[node], types[node].element)
            return get_fake(node)

        results = Importer(module, Symbols()).run(list(map(get_argument, placeholders)))
        return list(map(to_external, to_values(results)))

    with ir.Module() as result:
        for node in placeholders:
            if isinstance(get_fake(node), (torch.Tensor, *SYMBOLIC)):
                with at(node):
                    types[node] = get_type(get_fake(node))
        external = [ir.Type(type.element.external, type.shape) for type in types.values()]
        ir.function("main", external, build, public=True)
    return str(result)
