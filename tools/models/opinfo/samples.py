"""OpInfo's samples as functions of flat lists of tensors, and what eager PyTorch makes of them."""

import copy
import random
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.testing._internal import common_methods_invocations as database
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

# The phases of these ops' vectors are free, so only what OpInfo makes of them is compared.
FREE_PHASES = {"linalg.eig", "linalg.eigh", "linalg.svd", "svd", "svd_lowrank", "pca_lowrank"}

# OpInfo seeds the generator inside of a random op, where a trace cannot follow. We do it outside.
database.wrapper_set_seed = lambda op, *args, **kwargs: op(*args, **kwargs)


def get_ops(dtype: Any) -> dict[str, Any]:
    """The entries that support autograd, and that type on a CPU."""
    return {
        op.full_name: op
        for op in database.op_db
        if op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
    }


def get_real_tensors(tree: Any) -> list[Any]:
    tensors = (x.to_dense() for x in tree_leaves(tree) if torch.is_tensor(x))
    return [part for x in tensors for part in ((x.real, x.imag) if x.is_complex() else (x,))]


def draw_like(x: Any) -> Any:
    """Noise that is 0 where `x` is not finite, since no derivative exists there."""
    return torch.where(x.to_dense().isfinite(), torch.randn(x.shape, dtype=x.dtype), 0)


def weigh(tensors: Sequence[Any], weights: Sequence[Any]) -> Any:
    """Terms whose sum has as its gradient the product of the weights with the Jacobian."""
    pairs = zip(tensors, weights, strict=True)
    terms = ((torch.where(w != 0, x, 0) * w.conj()).real.double().flatten() for x, w in pairs)
    return torch.cat([torch.zeros(0, dtype=torch.float64), *terms])


def sort_spectrum(results: Any) -> Any:
    """The order of a general matrix's eigenvalues is free too. The key keeps conjugates apart."""
    values = tree_leaves(results)[0].detach()
    order = (values.real + 0.3 * values.imag).argsort()
    if torch.is_tensor(results):
        return results.gather(-1, order)
    return results[0].gather(-1, order), results[1].take_along_dim(order.unsqueeze(-2), -1)


class Sample:
    """Every tensor of the sample is an argument, and all else is a constant."""

    def __init__(self, op: Any, number: int, sample: Any) -> None:
        self.op, self.number, self.process = op, number, sample.output_process_fn_grad
        self.leaves, self.structure = tree_flatten(
            (sample.input, tuple(sample.args), dict(sample.kwargs)),
            is_leaf=lambda x: isinstance(x, torch.Size),
        )
        tensors = [x for x in self.leaves if torch.is_tensor(x)]
        self.tensors = [x.detach() for x in tensors]
        self.wrt = [i for i, x in enumerate(tensors) if x.requires_grad]
        # The arguments that the op writes are results too.
        self.written: list[int] = []
        arguments, state = self.get_arguments(), torch.get_rng_state()
        self.forward(*arguments)
        self.is_random = not torch.equal(state, torch.get_rng_state())
        self.written = [
            i
            for i, (old, new) in enumerate(zip(self.tensors, arguments, strict=True))
            if old.layout == torch.strided and not old.isclose(new, 0, 0, equal_nan=True).all()
        ]
        self.values = [y.detach() for y in self.run(self.forward, self.get_arguments())]

    def forward(self, *arguments: Any) -> list[Any]:
        rest = iter(arguments)
        leaves = [next(rest) if torch.is_tensor(x) else x for x in self.leaves]
        first, args, kwargs = tree_unflatten(leaves, self.structure)
        if kwargs.get("hermitian"):
            # As in OpInfo's own check of gradients, since the sample is not Hermitian.
            first = first + first.mH
        elif self.op.name.startswith("linalg.cholesky") and first.is_complex():
            # PyTorch's gradient has an imaginary diagonal, which no Hermitian change meets.
            first = (first + first.mH) / 2
        results = self.op(first, *args, **kwargs)
        if self.op.name in ("linalg.eig", "linalg.eigvals"):
            results = sort_spectrum(results)
        processed = self.process(results)
        others = [arguments[i] for i in self.written]
        if processed is not results and self.op.name not in FREE_PHASES:
            others.append(results)
        return get_real_tensors(processed) + [y.detach() for y in get_real_tensors(others)]

    def run(self, function: Any, arguments: Sequence[Any]) -> Any:
        """Calls the sample or its compiled form, always with the same random numbers."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.number)
            return function(*arguments)

    def get_arguments(self) -> list[Any]:
        """Copies, each with its original's strides and offset."""
        return [
            (copy.deepcopy(x) if x.layout == torch.strided else x.clone()).requires_grad_(
                i in self.wrt
            )
            for i, x in enumerate(self.tensors)
        ]

    def draw_weights(self) -> list[list[Any]]:
        """A cotangent for each float result, and one for each gradient."""
        floats = [y for y in self.values if y.is_floating_point()]
        return [list(map(draw_like, floats)), [draw_like(self.tensors[i]) for i in self.wrt]]

    def get_gradients(self, terms: Any, arguments: Sequence[Any], graph: bool) -> list[Any]:
        wrt = [arguments[i] for i in self.wrt]
        if not (wrt and terms.requires_grad):
            return [torch.zeros_like(x) for x in wrt]
        gradients = torch.autograd.grad(
            terms.sum(), wrt, create_graph=graph, materialize_grads=True
        )
        return [gradient.to_dense() for gradient in gradients]

    def get_terms(self, arguments: Sequence[Any], weights: Sequence[Sequence[Any]]) -> Any:
        """The results weighed by the first weights, their gradient by the second, and so on."""
        floats = (y for y in self.run(self.forward, arguments) if y.is_floating_point())
        # Finite differences must not see a result that has no gradient.
        terms = weigh([y if y.requires_grad else torch.zeros_like(y) for y in floats], weights[0])
        for further in weights[1:]:
            terms = weigh(self.get_gradients(terms, arguments, graph=True), further)
        return terms


def get_samples(op: Any, dtype: Any, count: int | None, seed: int) -> list[Sample]:
    """That many, drawn at random, since a stride would fall in step with OpInfo's loops."""
    seed += zlib.crc32(op.full_name.encode()) // 2
    for reseed in (torch.manual_seed, random.seed, np.random.seed):
        reseed(seed)
    samples = list(enumerate(op.sample_inputs_func(op, "cpu", dtype, True)))
    random.Random(seed).shuffle(samples)
    return [Sample(op, *sample) for sample in sorted(samples[:count], key=lambda pair: pair[0])]
