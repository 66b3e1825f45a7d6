"""Trains a published model through one back end, in a process of its own.

    training_step.py tensorad|eager|inductor MODEL RESULTS.npz

Saves two losses and prints the first step's time. Then it times a step for each line it reads.
"""

import os
import sys
import time
import warnings
from collections.abc import Callable

import numpy as np
import torch
from case import HERE

sys.path.append(str(HERE.parent / "models"))
import published

OPTIMIZERS = {
    "distilgpt2": lambda parameters: torch.optim.AdamW(parameters, lr=1e-5),
    "resnet18": lambda parameters: torch.optim.SGD(parameters, lr=1e-3, momentum=0.9),
}


def make_step(backend: str, name: str) -> Callable[[], float]:
    model, batch = getattr(published, name)()
    optimizer = OPTIMIZERS[name](model.train().parameters())
    forward = model if backend == "eager" else torch.compile(model, backend=backend)

    def step() -> float:
        optimizer.zero_grad()
        loss = forward(*batch)
        loss.backward()
        optimizer.step()
        return float(loss.detach())

    return step


def main() -> None:
    backend, name, path = sys.argv[1:]
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    warnings.filterwarnings("error", "TensorAD leaves a graph")
    step = make_step(backend, name)
    torch.manual_seed(0)
    start = time.perf_counter()
    losses = [step()]
    first = time.perf_counter() - start
    np.savez(path, [*losses, step()])
    print(first, flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        step()
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
