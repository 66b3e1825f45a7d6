"""Random ops in an export, by the counter-based generator SplitMix64.

Its state is a global that starts at 0, and advances once for each op that runs. The back end of
`torch.compile` needs none of this, since it leaves the draws to PyTorch.
"""

import math
from collections.abc import Callable
from typing import Any

import torch

from tensorad import _ir as ir

from .graph import Call
from .registry import lowers

aten = torch.ops.aten
SEED, SEED_TYPE = "global_seed", ir.Type(ir.u64, ())
INCREMENT = 0x9E3779B97F4A7C15
PRECISIONS = {ir.f16: 11, ir.bf16: 8, ir.f32: 24, ir.f64: 53}


def mix(x: ir.Value) -> ir.Value:
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB
    return x ^ (x >> 31)


def make_key() -> ir.Value:
    module = ir.get_module()
    if SEED not in module.symbols:
        module.reserve_symbol(SEED)
        initial = f"dense<0> : {SEED_TYPE}"
        module.definitions.append(
            f"ml_program.global private mutable @{SEED}({initial}) : {SEED_TYPE}"
        )
    (old,) = ir.emit(f"ml_program.global_load @{SEED} : {SEED_TYPE}", SEED_TYPE)
    state = ir.extract(old, []) + INCREMENT
    ir.emit(f"ml_program.global_store @{SEED} = {ir.full((), state, ir.u64)} : {SEED_TYPE}")
    return mix(state)


class Stream:
    """The random numbers of one element, as scalars."""

    def __init__(self, key: ir.Value, position: ir.Size) -> None:
        self.word = key + ir.cast(position, ir.u64) * INCREMENT

    def bits(self) -> ir.Value:
        self.word = mix(self.word)
        return self.word

    def uniform(self, element: ir.ElementType) -> ir.Value:
        """In [0, 1), also once it is rounded to `element`."""
        precision = PRECISIONS[element.real]
        whole = ir.cast(self.bits() >> 64 - precision, ir.i64 if precision > 31 else ir.i32)
        return ir.cast(whole, element.real.widened) * 2.0**-precision

    def exponential(self, element: ir.ElementType) -> ir.Value:
        """Never 0, since samplers take its logarithm."""
        offset = 2.0 ** -(PRECISIONS[element.real.widened] + 1)
        return offset - ir.math("log1p", -self.uniform(element.real.widened))

    def normal(self, element: ir.ElementType) -> ir.Value:
        """By the method of Box and Muller."""
        square = self.exponential(element)
        angle = self.uniform(element.real.widened) * (2 * math.pi)
        if element.is_complex:
            radius = ir.math("sqrt", square)
            return ir.make_complex(radius * ir.math("cos", angle), radius * ir.math("sin", angle))
        return ir.math("sqrt", 2 * square) * ir.math("cos", angle)

    def integer(self, low: ir.Operand, high: ir.Operand) -> ir.Value:
        low, high = ir.cast(low, ir.u64), ir.cast(high, ir.u64)
        return ir.cast(low + ir.truncating_remainder(self.bits(), high - low), ir.i64)


def draw(call: Call, sample: Callable[[Stream], ir.Value]) -> ir.Value:
    key, shape = make_key(), call.shape

    def compute(*indices: ir.Value) -> ir.Value:
        position: ir.Size = 0
        for size, index in zip(shape, indices, strict=True):
            position = position * size + index
        return ir.cast(sample(Stream(key, position)), call.element)

    return ir.generate(shape, compute)


def scale(x: ir.Value, factor: ir.Operand, offset: ir.Operand) -> ir.Value:
    return x * ir.cast(factor, x.element) + ir.cast(offset, x.element)


@lowers(aten.uniform.default)
def uniform(call: Call, _: Any, low: float, high: float, **__: Any) -> ir.Value:
    def sample(stream: Stream) -> ir.Value:
        count = 1 + call.element.is_complex
        parts = [scale(stream.uniform(call.element), high - low, low) for _ in range(count)]
        return ir.make_complex(*parts) if call.element.is_complex else parts[0]

    return draw(call, sample)


@lowers(aten.rand.default, aten.rand.generator, aten.rand_like)
def rand(call: Call, *_: Any, **__: Any) -> ir.Value:
    return uniform(call, None, 0.0, 1.0)


@lowers(aten.normal_functional.default)
def normal(call: Call, _: Any, mean: float, std: float, **__: Any) -> ir.Value:
    return draw(call, lambda stream: scale(stream.normal(call.element), std, mean))


@lowers(aten.normal.float_float)
def normal_of_size(call: Call, mean: float, std: float, _: Any, **__: Any) -> ir.Value:
    return normal(call, None, mean, std)


@lowers(aten.randn.default, aten.randn.generator, aten.randn_like)
def randn(call: Call, *_: Any, **__: Any) -> ir.Value:
    return normal(call, None, 0.0, 1.0)


@lowers(aten.bernoulli.p)
def bernoulli(call: Call, _: Any, p: float, **__: Any) -> ir.Value:
    return draw(call, lambda stream: stream.uniform(ir.f32) < p)


@lowers(aten.exponential.default)
def exponential(call: Call, _: Any, rate: float, **__: Any) -> ir.Value:
    return draw(call, lambda stream: stream.exponential(call.element) / rate)


@lowers(aten.log_normal.default)
def log_normal(call: Call, _: Any, mean: float, std: float, **__: Any) -> ir.Value:
    return ir.math("exp", normal(call, None, mean, std))


@lowers(aten.cauchy.default)
def cauchy(call: Call, _: Any, median: float, width: float, **__: Any) -> ir.Value:
    def sample(stream: Stream) -> ir.Value:
        return scale(ir.math("tan", (stream.uniform(ir.f64) - 0.5) * math.pi), width, median)

    return draw(call, sample)


@lowers(aten.geometric.default)
def geometric(call: Call, _: Any, p: float, **__: Any) -> ir.Value:
    return draw(call, lambda stream: ir.math("ceil", stream.exponential(ir.f64) / -math.log1p(-p)))


def draw_integers(call: Call, low: ir.Size, high: ir.Size | None) -> ir.Value:
    """With no `high`, up to the largest integer below which the type has no gap."""
    if high is None:
        element = call.element
        high = 1 + (2 ** PRECISIONS[element] if element.is_float else int(element.highest))
    elif isinstance(high, ir.Value) and high.is_tensor:
        high = ir.cast(ir.extract(high, []), ir.index)
    ir.check(low < high, "the range of random integers is empty")
    return draw(call, lambda stream: stream.integer(low, high))


@lowers(aten.randint)
def randint(call: Call, *arguments: Any, **_: Any) -> ir.Value:
    return draw_integers(call, *(0, *arguments[:-1])[-2:])


@lowers(aten.randint_like, aten.random.default, aten.random.to)
def randint_like(call: Call, _: Any, *bounds: Any, **__: Any) -> ir.Value:
    return draw_integers(call, *(0, *(bounds or [None]))[-2:])


@lowers(aten.randperm)
def randperm(_: Call, count: ir.Size, **__: Any) -> ir.Value:
    """By the shuffle of Fisher and Yates."""
    key = make_key()

    def swap(i: ir.Value, order: ir.Value) -> list[ir.Value]:
        j = ir.cast(Stream(key, i).integer(i, count), ir.index)
        first, second = ir.extract(order, [i]), ir.extract(order, [j])
        return [ir.insert(first, ir.insert(second, order, [i]), [j])]

    return ir.for_loop(count, [ir.iota([count], 0, ir.i64)], swap)[0]


@lowers(aten.rrelu_with_noise_functional.default)
def rrelu(
    call: Call, x: ir.Value, noise: ir.Value, low: float, high: float, training: bool, _: Any
) -> list[ir.Value]:
    if not training:
        return [ir.where(x > 0, x, x * ((low + high) / 2)), noise]
    slopes = ir.where(x > 0, 1, uniform(call, None, low, high))
    return [x * slopes, slopes]
