"""A function in MLIR, and the functions that JAX's transformations need of it.

Each is a few lines that open a level and call the function before it. So they nest in any order,
sizes stay static, and the model is exported once. Cotangents are in TensorAD's convention.
"""

import functools
import hashlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

import tensorad

from ._export.linking import get_body
from ._text import (
    FunctionWriter,
    Value,
    find_returned,
    format_type,
    is_inexact,
    parse_type,
)

Positions = tuple[int, ...]
Method = TypeVar("Method", bound=Callable[..., Any])


def memoized(method: Method) -> Method:
    """JAX's caches compare computations by identity."""

    @functools.wraps(method)
    def look_up(self: "Computation", *args: Hashable) -> Any:
        key = method.__name__, args
        if key not in self.derived:
            self.derived[key] = method(self, *args)
        return self.derived[key]

    return cast(Method, look_up)


def pick(values: Sequence[Any], positions: Iterable[int]) -> list[Any]:
    return [values[i] for i in positions]


@dataclass(frozen=True)
class Linearity:
    """Says that a computation is linear in its last arguments, and how to transpose it."""

    count: int
    """Of those arguments."""
    transpose: Callable[[Positions], "Computation"]
    """Given the results that have cotangents: a function of the other arguments and of those."""


@dataclass(frozen=True)
class Split:
    """Reverse mode in two calls."""

    forward: "Computation"
    """Gives the results, and then those residuals that are neither arguments nor results."""
    saved: Positions
    """The residuals, among the arguments and results of `forward`."""
    tangent: "Computation"
    """A linear function of the residuals and the tangents. Its transpose is the backward pass."""


@dataclass(frozen=True, eq=False, repr=False)
class Computation:
    text: tuple[str, ...]
    """The pieces of a module's body, which it shares with the computation that it came from."""
    name: str
    arguments: Sequence[Any]
    results: Sequence[Any]
    """Both are JAX's abstract values."""
    threads: int | None
    has_linear_vjp: bool
    """Whether scaling a cotangent only scales the gradients. Not if a rule clips it, say."""
    sources: Sequence[int] = ()
    """For each of the first results, a mask of the arguments that it may depend on."""
    linearity: Linearity | None = None
    derived: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"@{self.name}"

    @functools.cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(f"{self.name} {self.threads}\n".encode())
        for piece in self.text:
            digest.update(piece.encode())
        return digest.hexdigest()[:32]

    def get_sources(self, result: int) -> int:
        return self.sources[result] if result < len(self.sources) else -1

    def find_dependent(self, arguments: Iterable[int]) -> Positions:
        mask = sum(1 << i for i in arguments)
        return tuple(i for i in range(len(self.results)) if self.get_sources(i) & mask)

    def find_active(self, wrt: Positions) -> Positions:
        """The results that have tangents."""
        return tuple(i for i in self.find_dependent(wrt) if is_inexact(self.results[i]))

    def write_call(self, writer: FunctionWriter, operands: Sequence[Value]) -> list[Value]:
        return writer.call(self.name, operands, list(map(format_type, self.results)))

    def extend(
        self, suffix: str, writer: FunctionWriter, returned: Sequence[Value], **changes: Any
    ) -> "Computation":
        name = f"{self.name}_{suffix}"
        text = *self.text, writer.finish(name, returned)
        return replace(self, text=text, name=name, **{"sources": (), "linearity": None} | changes)

    @memoized
    def select(self, kept: Positions) -> "Computation":
        """Gives only some of the results."""
        writer = FunctionWriter()
        results = self.write_call(writer, writer.add_arguments(self.arguments))
        linearity = whole = self.linearity
        if whole:
            linearity = Linearity(whole.count, lambda x: whole.transpose(tuple(pick(kept, x))))
        return self.extend(
            *("part", writer, pick(results, kept)),
            results=pick(self.results, kept),
            sources=list(map(self.get_sources, kept)),
            linearity=linearity,
        )

    @memoized
    def vmap(self, size: int, axes: tuple[int | None, ...]) -> "Computation":
        """Each result has the batch as its first dimension."""

        def widen(x: Any, axis: int | None) -> Any:
            return x if axis is None else x.update(shape=(*x.shape[:axis], size, *x.shape[axis:]))

        arguments = list(map(widen, self.arguments, axes))
        results = [widen(x, 0) for x in self.results]
        writer = FunctionWriter()
        examples = [
            x if axis is None else writer.batch(x, axis, format_type(aval))
            for x, axis, aval in zip(
                writer.add_arguments(arguments), axes, self.arguments, strict=True
            )
        ]
        values = self.write_call(writer, examples)
        batches = list(map(writer.unbatch, values, map(format_type, results)))
        return self.extend(
            "vmap", writer, batches, arguments=arguments, results=results, sources=self.sources
        )

    @memoized
    def jvp(self, wrt: Positions) -> "Computation":
        """Takes the arguments and the tangents of `wrt`, and gives those of the active results."""
        arguments, active = [*self.arguments, *pick(self.arguments, wrt)], self.find_active(wrt)
        writer = FunctionWriter()
        operands = writer.add_arguments(self.arguments)
        for i, tangent in zip(wrt, writer.add_arguments(pick(self.arguments, wrt)), strict=True):
            operands[i] = writer.make_dual(operands[i], tangent)
        tangents = list(map(writer.get_tangent, pick(self.write_call(writer, operands), active)))
        return self.extend(
            *("jvp", writer, tangents),
            arguments=arguments,
            results=pick(self.results, active),
            linearity=Linearity(len(wrt), lambda x: self.vjp(wrt, tuple(pick(active, x)))),
        )

    def write_vjp(
        self,
        writer: FunctionWriter,
        operands: Sequence[Value],
        wrt: Positions,
        seeds: dict[int, Value],
    ) -> tuple[list[Value], list[Value]]:
        """The results and the gradients."""
        watched = [writer.watch(x) if i in wrt else x for i, x in enumerate(operands)]
        results = self.write_call(writer, watched)
        if not wrt:
            return results, []
        return results, writer.backward(pick(results, seeds), [*seeds.values()], pick(watched, wrt))

    @memoized
    def with_gradient(self, wrt: Positions, loss: int = 0) -> "Computation":
        """Gives the results, and then the gradients of the scalar one at `loss`."""
        writer = FunctionWriter()
        operands = writer.add_arguments(self.arguments)
        seeds = {loss: writer.fill(self.results[loss], 1)}
        results, gradients = self.write_vjp(writer, operands, wrt, seeds)
        return self.extend(
            *("grad", writer, results + gradients),
            results=[*self.results, *pick(self.arguments, wrt)],
            sources=self.sources,
        )

    @memoized
    def vjp(self, wrt: Positions, seeded: Positions, at_zero: bool = False) -> "Computation":
        """Takes the arguments and the cotangents of `seeded`, and gives the gradients.

        With `at_zero`, it does not take those of `wrt`. That is the transpose of a linear function.
        """
        given = [i for i in range(len(self.arguments)) if not (at_zero and i in wrt)]
        writer = FunctionWriter()
        operands = [
            writer.add_arguments([x])[0] if i in given else writer.fill(x, 0)
            for i, x in enumerate(self.arguments)
        ]
        seeds = dict(zip(seeded, writer.add_arguments(pick(self.results, seeded)), strict=True))
        return self.extend(
            *("vjp", writer, self.write_vjp(writer, operands, wrt, seeds)[1]),
            arguments=pick(self.arguments, given) + pick(self.results, seeded),
            results=pick(self.arguments, wrt),
        )

    @memoized
    def with_zeros(self, zeros: Positions) -> "Computation":
        """Does not take the arguments at `zeros`."""
        if not zeros:
            return self
        writer = FunctionWriter()
        operands = [
            writer.fill(x, 0) if i in zeros else writer.add_arguments([x])[0]
            for i, x in enumerate(self.arguments)
        ]
        arguments = [x for i, x in enumerate(self.arguments) if i not in zeros]
        return self.extend("zeros", writer, self.write_call(writer, operands), arguments=arguments)

    @memoized
    def split(self, wrt: Positions) -> Split | None:
        """Gives nothing if JAX cannot hold a residual, such as the tape of a `while` loop."""
        options = f"function={self.name} mode=split complex=true wrt={','.join(map(str, wrt))}"
        module = tensorad.opt("".join(self.text), f"tad-derive{{{options}}}", locations=True)
        return read_split(replace(self, text=(get_body(module),)), wrt)


def read_split(source: Computation, wrt: Positions) -> Split | None:
    """Wraps the pair in the text of `source`, whose residuals may be scalars or arguments."""
    (module,), count = source.text, len(source.results)
    returned = find_returned(module, f"{source.name}_forward")
    residuals = returned[count:]
    if any(parse_type(x.type) is None for x in residuals):
        return None
    seeded = [i for i, x in enumerate(source.results) if is_inexact(x)]

    writer = FunctionWriter()
    operands = writer.add_arguments(source.arguments)
    values = writer.call(f"{source.name}_forward", operands, [x.type for x in returned])
    # MLIR prints arguments by the names that the writer gives them.
    names = [x.name for x in operands + returned[:count]]
    avals, results = [*source.arguments, *source.results], values[:count]
    for residual, value in zip(residuals, values[count:], strict=True):
        if residual.name not in names:
            names.append(residual.name)
            avals.append(parse_type(residual.type))
            results.append(writer.convert(value, format_type(avals[-1])))
    forward = source.extend(
        "first", writer, results, results=avals[len(operands) :], sources=source.sources
    )

    saved = tuple(names.index(x.name) for x in residuals)
    active, writer = source.find_active(wrt), FunctionWriter()
    operands = writer.add_arguments(pick(avals, saved))
    operands = [writer.convert(x, y.type) for x, y in zip(operands, residuals, strict=True)]
    for i in seeded:
        result = source.results[i]
        operands += writer.add_arguments([result]) if i in active else [writer.fill(result, 0)]
    gradients = pick(source.arguments, wrt)
    values = writer.call(f"{source.name}_backward", operands, list(map(format_type, gradients)))
    arguments = pick(avals, saved) + pick(source.results, active)
    backward = source.extend("second", writer, values, arguments=arguments, results=gradients)

    cotangents = tuple(range(len(saved), len(arguments)))

    def transpose(seeded: Positions) -> Computation:
        return backward.with_zeros(tuple(x for i, x in enumerate(cotangents) if i not in seeded))

    tangent = backward.vjp(cotangents, tuple(range(len(wrt))), True)
    return Split(forward, saved, replace(tangent, linearity=Linearity(len(wrt), transpose)))
