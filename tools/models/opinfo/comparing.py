"""Exports samples as one program, and compares its values and derivatives with PyTorch's."""

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import torch

import tensorad
from tensorad.export import ExportError, export

from .differences import judge
from .samples import Sample, get_samples, weigh
from .verdicts import Finding, Result, Verdict, get_worst

# Of an element's own size, plus that of the largest element, plus a small floor.
TOLERANCES = {torch.float32: 1e-5, torch.float16: 2e-3, torch.bfloat16: 2e-2}
TOLERANCE = 1e-7
# Samples in one program. The time to compile grows faster than their number.
GROUP_SIZE = 12
LEFT_TO_EAGER = "to eager PyTorch: "


@dataclass(frozen=True)
class Options:
    dtype: Any
    count: int | None
    order: int
    compiles: bool
    symbolic: bool
    seed: int


def split(items: Sequence[Any], counts: Sequence[int]) -> list[list[Any]]:
    assert len(items) == sum(counts), f"{len(items)} results, and not {sum(counts)}"
    rest = iter(items)
    return [list(islice(rest, count)) for count in counts]


class Group(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, samples: Sequence[Sample]) -> None:
        super().__init__()
        self.samples = samples

    def forward(self, *arguments: Any) -> list[Any]:
        parts = split(arguments, [len(sample.tensors) for sample in self.samples])
        return flatten([s.forward(*part) for s, part in zip(self.samples, parts, strict=True)])


def find_differences(got: Any, want: Any, tolerance: float) -> Any:
    if not (want.is_floating_point() or want.is_complex()):
        return got != want
    sizes = want[want.isfinite()].abs()
    largest = float(sizes.max()) if len(sizes) else 0
    # A huge element would hide the errors of all the others.
    floor = tolerance * (min(largest, 1e3) + 1e-2)
    return ~got.isclose(want, rtol=tolerance, atol=floor, equal_nan=True)


def get_tolerance(sample: Sample) -> float:
    return max(TOLERANCES.get(x.dtype, TOLERANCE) for x in (*sample.tensors, *sample.values))


def compare_values(sample: Sample, values: Sequence[Any]) -> Finding:
    for i, (got, want) in enumerate(zip(values, sample.values, strict=True)):
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            types = (f"{x.dtype}{list(x.shape)}" for x in (got, want))
            return Finding(Verdict.WRONG, f"result {i} is a " + ", not a ".join(types))
        differs = find_differences(got, want, get_tolerance(sample))
        if differs.any():
            pair = (str(x[differs][0].item()) for x in (got, want))
            return Finding(Verdict.WRONG, f"result {i} holds " + ", not ".join(pair))
    return Finding()


def compare_gradients(sample: Sample, weights: Sequence[Any], gradients: Sequence[Any]) -> Finding:
    arguments = sample.get_arguments()
    try:
        wanted = sample.get_gradients(sample.get_terms(arguments, weights), arguments, False)
    except RuntimeError as error:
        if not re.search("not implemented|not supported|does not support", str(error)):
            raise
        wanted = [torch.full_like(x, math.nan) for x in gradients]
    findings = []
    for position, got, want in zip(sample.wrt, gradients, wanted, strict=True):
        differs = find_differences(got, want.detach(), get_tolerance(sample))
        if differs.any():
            findings.append(judge(sample, weights, position, got, want.detach(), differs))
    return get_worst(findings)


def flatten(parts: Sequence[Sequence[Any]]) -> list[Any]:
    return [x for part in parts for x in part]


def run_exported(samples: Sequence[Sample], weights: Sequence[Any], order: int) -> list[Any]:
    """For each sample, its values and then its gradients of each order."""
    inputs = flatten([sample.get_arguments() for sample in samples])
    text = export(Group(samples), inputs).text
    inputs = flatten([[x.detach() for x in sample.get_arguments()] for sample in samples])
    positions = split(range(len(inputs)), [len(sample.tensors) for sample in samples])
    wrt = [own[i] for sample, own in zip(samples, positions, strict=True) for i in sample.wrt]
    cotangents, directions = map(flatten, zip(*weights, strict=True))
    order = order if wrt and cotangents else 0
    # A `vjp` takes a cotangent for each float result, and appends the gradients to the results.
    if order >= 1:
        inputs += cotangents
    if order == 2:
        inputs += [*map(torch.zeros_like, cotangents), *directions]
    derive = [f"mode=vjp wrt={','.join(map(str, wrt))}"] * order
    function = tensorad.compile(text, derive=derive, threads=1)
    results = function.call([x.resolve_conj().resolve_neg() for x in inputs], torch.from_dlpack)
    parts = split(results, [len(s.values) for s in samples] + [len(s.wrt) for s in samples] * order)
    return [parts[i :: len(samples)] for i in range(len(samples))]


def run_compiled(sample: Sample, cotangents: Sequence[Any], is_symbolic: bool) -> list[Any]:
    """The values and the gradients, through `torch.compile`."""
    from tensorad.torch import backend

    torch.compiler.reset()
    # Dynamo passes the call on whole. It cannot follow all of OpInfo's Python.
    whole = torch.compiler.allow_in_graph(lambda *tensors: sample.forward(*tensors))
    function = torch.compile(
        lambda *tensors: whole(*tensors), backend=backend, fullgraph=True, dynamic=is_symbolic
    )
    arguments = sample.get_arguments()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        values = sample.run(function, arguments)
    for warning in caught:
        if reason := str(warning.message).partition(LEFT_TO_EAGER)[2]:
            raise ExportError(reason)
    terms = weigh([y for y in values if y.is_floating_point()], cotangents)
    return [[y.detach() for y in values], sample.get_gradients(terms, arguments, graph=False)]


def compare(sample: Sample, weights: Sequence[Any], results: Sequence[Any]) -> Finding:
    finding = compare_values(sample, results[0])
    for order, gradients in enumerate(results[1:], 1):
        if finding.verdict == Verdict.AGREES:
            finding = compare_gradients(sample, weights[:order], gradients)
    return replace(finding, sample=sample.number)


def compare_group(samples: Sequence[Sample], options: Options) -> Iterator[Finding]:
    weights = [sample.draw_weights() for sample in samples]
    # An export has a generator of its own, so its random results cannot be compared.
    exported = None if options.compiles else run_exported(samples, weights, options.order)
    for i, sample in enumerate(samples):
        if exported and not sample.is_random:
            yield compare(sample, weights[i], exported[i])
        else:
            yield compare(sample, weights[i], run_compiled(sample, weights[i][0], options.symbolic))


def describe(error: Exception) -> Finding:
    message = str(error).strip()
    place = r'\S+\.py"?(:|, line )\d+(:\d+)?:?'
    reason = re.sub(place, "", message.partition("\n")[0]).strip()
    if isinstance(error, ExportError) and re.search(place, message):
        return Finding(Verdict.REFUSED, reason)
    return Finding(Verdict.FAILS, f"{type(error).__name__}: {reason}")


def check_group(samples: Sequence[Sample], options: Options) -> list[Finding]:
    try:
        return list(compare_group(samples, options))
    except Exception as error:
        if len(samples) == 1:
            return [replace(describe(error), sample=samples[0].number)]
    # One sample's error must not hide another's wrong result.
    return flatten([check_group([sample], options) for sample in samples])


def check(op: Any, options: Options) -> Result:
    samples = get_samples(op, options.dtype, options.count, options.seed)
    groups = (samples[i : i + GROUP_SIZE] for i in range(0, len(samples), GROUP_SIZE))
    findings = flatten([check_group(group, options) for group in groups])
    right = sum(finding.verdict <= Verdict.APART for finding in findings)
    return Result(get_worst(findings), len(findings), right)
