"""A function in MLIR, and the functions that JAX's transformations need of it.

Each is a few lines that open a level and call the function before it. So they nest in any order,
sizes stay static, and the model is exported once. Cotangents are in TensorAD's convention.
"""

import functools
import hashlib
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

import tensorad
from tensorad import _ir as ir

from ._export.linking import get_body
from ._types import is_inexact, parse_type, to_aval, to_type

Positions = tuple[int, ...]
Values = Sequence[ir.Value]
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


def insert_zeros(given: Values, avals: Sequence[Any], zeros: Positions) -> list[ir.Value]:
    """A value for each of `avals`. The first of `given` are those that are not at `zeros`."""
    rest = iter(given)
    return [ir.splat(0, to_type(x)) if i in zeros else next(rest) for i, x in enumerate(avals)]


def omit(values: Sequence[Any], positions: Positions) -> list[Any]:
    return [x for i, x in enumerate(values) if i not in positions]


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

    def call(self, operands: Values) -> list[ir.Value]:
        return ir.call(ir.Function(self.name, list(map(to_type, self.results))), *operands)

    def extend(self, suffix: str, body: Callable[..., Values], **changes: Any) -> "Computation":
        """`body` writes a function of the `arguments`, as they are after the `changes`."""
        name, arguments = f"{self.name}_{suffix}", changes.get("arguments", self.arguments)
        with ir.Module() as module:
            ir.function(name, list(map(to_type, arguments)), body, public=True)
        text = *self.text, str(module)
        return replace(self, text=text, name=name, **{"sources": (), "linearity": None} | changes)

    @memoized
    def select(self, kept: Positions) -> "Computation":
        """Gives only some of the results."""
        linearity = whole = self.linearity
        if whole:
            linearity = Linearity(whole.count, lambda x: whole.transpose(tuple(pick(kept, x))))
        return self.extend(
            "part",
            lambda *operands: pick(self.call(operands), kept),
            results=pick(self.results, kept),
            sources=list(map(self.get_sources, kept)),
            linearity=linearity,
        )

    @memoized
    def vmap(self, size: int, axes: tuple[int | None, ...]) -> "Computation":
        """Each result has the batch as its first dimension."""

        def widen(x: Any, axis: int | None) -> Any:
            return x if axis is None else x.update(shape=(*x.shape[:axis], size, *x.shape[axis:]))

        def body(*operands: ir.Value) -> Values:
            pairs = zip(operands, axes, strict=True)
            examples = [x if axis is None else ir.batch(x, axis) for x, axis in pairs]
            return [ir.unbatch(y, size) for y in self.call(examples)]

        arguments = list(map(widen, self.arguments, axes))
        results = [widen(x, 0) for x in self.results]
        return self.extend("vmap", body, arguments=arguments, results=results, sources=self.sources)

    @memoized
    def jvp(self, wrt: Positions) -> "Computation":
        """Takes the arguments and the tangents of `wrt`, and gives those of the active results."""
        count, active = len(self.arguments), self.find_active(wrt)

        def body(*given: ir.Value) -> Values:
            operands = list(given[:count])
            for i, tangent in zip(wrt, given[count:], strict=True):
                operands[i] = ir.make_dual(operands[i], tangent)
            return list(map(ir.get_tangent, pick(self.call(operands), active)))

        return self.extend(
            "jvp",
            body,
            arguments=[*self.arguments, *pick(self.arguments, wrt)],
            results=pick(self.results, active),
            linearity=Linearity(len(wrt), lambda x: self.vjp(wrt, tuple(pick(active, x)))),
        )

    def pull_back(
        self, operands: Values, wrt: Positions, seeded: Positions, seeds: Values
    ) -> tuple[Values, Values]:
        """The results and the gradients."""
        watched = [ir.watch(x) if i in wrt else x for i, x in enumerate(operands)]
        results = self.call(watched)
        return results, ir.backward(pick(results, seeded), seeds, pick(watched, wrt)) if wrt else []

    @memoized
    def with_gradient(self, wrt: Positions, loss: int = 0) -> "Computation":
        """Gives the results, and then the gradients of the scalar one at `loss`."""

        def body(*operands: ir.Value) -> Values:
            seed = ir.splat(1, to_type(self.results[loss]))
            results, gradients = self.pull_back(operands, wrt, (loss,), [seed])
            return [*results, *gradients]

        results = [*self.results, *pick(self.arguments, wrt)]
        return self.extend("grad", body, results=results, sources=self.sources)

    @memoized
    def vjp(self, wrt: Positions, seeded: Positions, at_zero: bool = False) -> "Computation":
        """Takes the arguments and the cotangents of `seeded`, and gives the gradients.

        With `at_zero`, it does not take those of `wrt`. That is the transpose of a linear function.
        """
        zeros = wrt if at_zero else ()
        primals = omit(self.arguments, zeros)

        def body(*given: ir.Value) -> Values:
            operands = insert_zeros(given, self.arguments, zeros)
            return self.pull_back(operands, wrt, seeded, given[len(primals) :])[1]

        arguments = primals + pick(self.results, seeded)
        return self.extend("vjp", body, arguments=arguments, results=pick(self.arguments, wrt))

    @memoized
    def with_zeros(self, zeros: Positions) -> "Computation":
        """Does not take the arguments at `zeros`."""
        if not zeros:
            return self
        return self.extend(
            "zeros",
            lambda *given: self.call(insert_zeros(given, self.arguments, zeros)),
            arguments=omit(self.arguments, zeros),
        )

    @memoized
    def split(self, wrt: Positions) -> Split | None:
        """Gives nothing if JAX cannot hold a residual, such as the tape of a `while` loop."""
        options = f"function={self.name} mode=split complex=true wrt={','.join(map(str, wrt))}"
        module = tensorad.opt("".join(self.text), f"tad-derive{{{options}}}", locations=True)
        return read_split(replace(self, text=(get_body(module),)), wrt)


def find_returned(module: str, name: str) -> list[tuple[str, str]]:
    """The name and the type of each value that a function returns, in a printed module."""
    first = rf"^(?P<indent> *)func\.func \w* ?@{name}\("
    last = r"^(?P=indent)  return (?P<names>[^:\n]*) : (?P<types>[^\n]*)"
    match = re.search(f"{first}.*?{last}", module, re.MULTILINE | re.DOTALL)
    assert match, f"there is no @{name}"
    types = match["types"].partition(" loc(")[0]
    return list(zip(match["names"].split(", "), types.split(", "), strict=True))


def read_split(source: Computation, wrt: Positions) -> Split | None:
    """Wraps the pair in the text of `source`, whose residuals may be scalars or arguments."""
    (module,), count = source.text, len(source.results)
    returned = find_returned(module, f"{source.name}_forward")
    types = [type for _, text in returned[count:] if (type := parse_type(text))]
    if len(types) != len(returned) - count:
        return None
    seeded = [i for i, x in enumerate(source.results) if is_inexact(x)]

    # The arguments, the results, and the residuals that are neither, by their printed names.
    names = [f"%arg{i}" for i in range(len(source.arguments))] + [x for x, _ in returned[:count]]
    avals, kept = [*source.arguments, *source.results], list(range(count))
    for i, type in enumerate(types, count):
        if returned[i][0] not in names:
            names.append(returned[i][0])
            avals.append(to_aval(type))
            kept.append(i)
    saved = tuple(names.index(name) for name, _ in returned[count:])
    active, gradients = source.find_active(wrt), pick(source.arguments, wrt)

    def call_forward(*operands: ir.Value) -> Values:
        callee = ir.Function(f"{source.name}_forward", [*map(to_type, source.results), *types])
        values = pick(ir.call(callee, *operands), kept)
        return [x if x.is_tensor else ir.from_scalar(x) for x in values]

    def call_backward(*given: ir.Value) -> Values:
        pairs = zip(given, types, strict=False)
        residuals = [ir.extract(x) if type.shape is None else x for x, type in pairs]
        inactive = tuple(i for i, result in enumerate(seeded) if result not in active)
        seeds = insert_zeros(given[len(types) :], pick(source.results, seeded), inactive)
        callee = ir.Function(f"{source.name}_backward", list(map(to_type, gradients)))
        return ir.call(callee, *residuals, *seeds)

    results = avals[len(source.arguments) :]
    forward = source.extend("first", call_forward, results=results, sources=source.sources)
    arguments = pick(avals, saved) + pick(source.results, active)
    backward = source.extend("second", call_backward, arguments=arguments, results=gradients)
    cotangents = tuple(range(len(saved), len(arguments)))

    def transpose(seeded: Positions) -> Computation:
        return backward.with_zeros(tuple(x for i, x in enumerate(cotangents) if i not in seeded))

    tangent = backward.vjp(cotangents, tuple(range(len(wrt))), True)
    return Split(forward, saved, replace(tangent, linearity=Linearity(len(wrt), transpose)))
