"""The models that go through IREE: the benchmark's, and others that the exporters write."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from case import Case
from export import export
from tracing import trace
from workloads import WIDTH, WORKLOADS, Random

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Model:
    program: Path
    inputs: Path
    derivations: list[str]
    """The options of each `--tad-derive`. There are none if the program has levels of its own."""
    is_split: bool = False

    @property
    def function(self) -> str:
        """What the last derivation adds."""
        return self.derivations[-1].split("name=")[1].split()[0] if self.derivations else "main"

    def get_derivations(self, is_split: bool) -> list[str]:
        if not is_split:
            return self.derivations
        return [options.replace("value_and_grad", "split") for options in self.derivations]


def request_gradient(wrt: str) -> list[str]:
    return [f"function=main mode=value_and_grad name=derivative {wrt}"]


def from_workload(name: str, _: Path, is_dynamic: bool = False) -> Model:
    workload = WORKLOADS[name]
    case = Case(name, workload.open_size if is_dynamic else None)
    if workload.derivative == "grad":
        return Model(case.program, case.inputs, request_gradient(*case.get_derivations()))
    return Model(case.program, case.inputs, case.get_derivations())


def embedding(folder: Path, is_dynamic: bool = False) -> Model:
    """The benchmark's, with a small table: IREE copies all of it for each row that is updated."""
    random, workload = Random(), WORKLOADS["embedding"]
    ids = random.rng.integers(0, 100, (32, 8))
    data = [random.single(100, WIDTH), ids, random.single(32, WIDTH)]
    program, inputs = folder / "model.mlir", folder / "inputs.npz"
    program.write_text(trace(workload, data, 32 if is_dynamic else None))
    np.savez(inputs, *data)
    return Model(program, inputs, [])


def from_framework(module: str, name: str, folder: Path, is_dynamic: bool = False) -> Model:
    example = getattr(importlib.import_module(module), name)
    program = export(*example(), dynamic_batch=is_dynamic)
    text, inputs = program.save(folder / "model")
    return Model(text, inputs, request_gradient(program.wrt))


def checkpoints(folder: Path) -> Model:
    random, inputs = Random(), folder / "inputs.npz"
    np.savez(inputs, random.weights(16, 16), random.single(4, 16))
    return Model(HERE / "checkpoints.mlir", inputs, request_gradient(""))


def split(name: str, folder: Path) -> Model:
    return replace(MODELS[name](folder), is_split=True)


JAX_MODELS = ["strided", "separable", "signal", "volume", "lstm", "solver", "experts"]
MODELS: dict[str, Callable[[Path], Model]] = {
    **{name: partial(from_workload, name) for name in WORKLOADS if name != "embedding"},
    **{
        f"{name}-dynamic": partial(from_workload, name, is_dynamic=True)
        for name in ("mlp", "cnn", "transformer", "rnn")
    },
    "embedding": embedding,
    "embedding-dynamic": partial(embedding, is_dynamic=True),
    **{name: partial(from_framework, "jax_models", name) for name in JAX_MODELS},
    "resnet": partial(from_framework, "torch_models", "resnet"),
    "resnet-dynamic": partial(from_framework, "torch_models", "resnet", is_dynamic=True),
    "gpt": partial(from_framework, "torch_models", "gpt"),
    "checkpoints": checkpoints,
    **{f"{name}-split": partial(split, name) for name in ("mlp-dynamic", "cnn", "solver")},
}
