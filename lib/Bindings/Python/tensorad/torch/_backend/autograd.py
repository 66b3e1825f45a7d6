"""A compiled function as one node of PyTorch's autograd graph, by the pair of `mode=split`."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.dlpack import to_dlpack

import tensorad
from tensorad.torch._lowering.numerical.factorizations import BAD_MATRIX

# It is empty, but links PyTorch's OpenMP. Our kernels then run on that library's threads.
OPENMP = Path(torch.__file__).parent / "lib" / "libtorch_global_deps.so"


def compile_text(text: str, derivations: Sequence[str] = ()) -> Any:
    threads = torch.get_num_threads()
    return tensorad.compile(text, derivations, threads=threads, shared_libraries=[OPENMP])


def to_capsule(x: Any) -> Any:
    """DLPack has no lazy conjugate or negation. A number stays as it is."""
    if not isinstance(x, torch.Tensor):
        return x
    return to_dlpack(x.resolve_conj().resolve_neg().contiguous())


def call(function: Any, arguments: Sequence[Any]) -> list[Any]:
    """A residual that is an argument comes back as that very tensor."""
    try:
        results: list[Any] = function.call(map(to_capsule, arguments), torch._C._from_dlpack)
    except tensorad.ExecutionError as error:
        # Models catch this one, as when they add to a diagonal until a factorization works.
        if BAD_MATRIX in str(error):
            raise torch.linalg.LinAlgError(str(error)) from None
        raise
    for result, argument in function.borrowed.items():
        results[result] = arguments[argument]
    return results


class Zeros:
    """The cotangents of unused results. They share pages that are never written."""

    memory = np.zeros(0, np.uint8)

    @classmethod
    def get(cls, shape: Any, dtype: Any) -> Any:
        size = shape.numel() * dtype.itemsize
        if size == 0:
            return torch.zeros(shape, dtype=dtype, device="cpu")
        if len(memory := cls.memory) < size:
            memory = cls.memory = np.zeros(size, np.uint8)
        return torch.from_numpy(memory[:size]).view(dtype).view(shape)


def join(positions: Iterable[int]) -> str:
    return ",".join(map(str, positions))


class Differentiable:
    """The function of `text`, or the derivative of it that `derivations` give."""

    def __init__(
        self,
        text: str,
        sources: Sequence[Collection[int]],
        sparse: Collection[int] = (),
        derivations: Sequence[str] = (),
        limit: str | None = None,
        unsaved: Collection[int] = (),
    ) -> None:
        """`sources` has, for each result, the arguments that its gradient reaches.

        `limit` is the error to raise in place of a higher derivative. The caller may write to the
        arguments `unsaved` before the backward pass, so one that is a residual is copied.
        """
        self.text, self.sources, self.sparse = text, sources, sparse
        self.derivations, self.limit, self.unsaved = derivations, limit, unsaved
        self.wrt = sorted(set().union(*sources))
        self.options = f"wrt={join(self.wrt)} complex=true"
        split = f"mode=split {self.options}"
        if sparse:
            split += f" sparse={join(sorted(sparse))}"
        self.forward, self.backward = compile_text(text, [*derivations, split])
        # The results that take a cotangent.
        dtypes = [getattr(torch, x.dtype) for x in self.forward.results[: len(sources)]]
        self.seeded = [i for i, x in enumerate(dtypes) if x.is_floating_point or x.is_complex]

    def __call__(self, arguments: Sequence[Any]) -> Any:
        return TensorAD.apply(self, *arguments)

    @cached_property
    def vjp(self) -> "Differentiable":
        """Takes the arguments and the cotangents to the results and the gradients."""
        sources: dict[int, set[int]] = {argument: set() for argument in self.wrt}
        for cotangent, result in enumerate(self.seeded, len(self.forward.arguments)):
            for argument in self.sources[result]:
                sources[argument].update(self.sources[result], [cotangent])
        derivations = [*self.derivations, f"mode=vjp {self.options}"]
        constants: list[set[int]] = [set() for _ in self.sources]
        return Differentiable(self.text, [*constants, *sources.values()], (), derivations)

    def pull_back(self, context: Any, cotangents: Sequence[Any]) -> list[Any]:
        """The gradients, from the residuals."""
        results = iter(call(self.backward, [*context.saved_tensors, *cotangents]))
        gradients = []
        for argument in self.wrt:
            gradient = next(results)
            if argument in self.sparse:
                shape = context.tables[argument]
                gradient = torch.sparse_coo_tensor(
                    gradient[None], next(results), shape, is_coalesced=True, check_invariants=False
                )
            gradients.append(gradient)
        return gradients

    def pull_back_with_graph(self, context: Any, cotangents: Sequence[Any]) -> Sequence[Any]:
        """The gradients, from the arguments, since autograd does not know what a residual is of."""
        if self.limit:
            raise RuntimeError(self.limit)
        if context.arguments is None:
            raise RuntimeError(
                "Trying to backward through a compiled graph a second time, after it was freed. "
                "Specify retain_graph=True the first time."
            )
        if get_versions(context.arguments) != context.versions:
            raise RuntimeError(
                "create_graph=True needs every input of a compiled graph, and one has been "
                "modified by an inplace operation"
            )
        return list(self.vjp([*context.arguments, *cotangents])[len(self.sources) :])


def get_versions(arguments: Sequence[Any]) -> list[int]:
    return [x._version for x in arguments if isinstance(x, torch.Tensor) and not x.is_inference()]


class TensorAD(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """Its name shows in a result's `grad_fn`."""

    @staticmethod
    def forward(context: Any, function: Differentiable, *arguments: Any) -> tuple[Any, ...]:
        values = call(function.forward, arguments)
        results = values[: len(function.sources)]
        unsaved = {id(arguments[i]) for i in function.unsaved}
        residuals = (x.clone() if id(x) in unsaved else x for x in values[len(results) :])
        context.save_for_backward(*residuals)
        context.set_materialize_grads(False)
        pairs = zip(results, function.sources, strict=True)
        context.mark_non_differentiable(*(x for x, sources in pairs if not sources))
        context.function = function
        context.types = [(x.shape, x.dtype) for x in results]
        context.tables = {i: arguments[i].shape for i in function.sparse}
        # Only create_graph needs these. Were they saved, a write to any would fail every backward.
        context.arguments, context.versions = arguments, get_versions(arguments)
        return tuple(results)

    @staticmethod
    @torch.compiler.disable  # type: ignore[misc, untyped-decorator, unused-ignore]
    def backward(context: Any, *given: Any) -> tuple[Any, ...]:
        function = context.function
        pairs = zip(given, function.sources, strict=True)
        reached = set().union(*(sources for x, sources in pairs if x is not None))
        gradients = {}
        if reached:
            cotangents = [
                Zeros.get(*context.types[i]) if given[i] is None else given[i].to_dense()
                for i in function.seeded
            ]
            has_graph = torch.is_grad_enabled()
            pull_back = function.pull_back_with_graph if has_graph else function.pull_back
            gradients = dict(zip(function.wrt, pull_back(context, cotangents), strict=True))
        if not torch._C._autograd._get_current_graph_task_keep_graph():
            context.arguments = None
        # An optimizer skips a parameter whose gradient is None, and decays one whose gradient is 0.
        positions = range(len(context.needs_input_grad) - 1)
        return None, *(gradients[i] if i in reached else None for i in positions)
