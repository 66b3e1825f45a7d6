"""Times a whole training step of published models through each back end of `torch.compile`."""

import numpy as np
from case import OUTPUT, Script, load, time_in_turn
from report import Table, format_time

MODELS = ("distilgpt2", "resnet18")
BACKENDS = {"tensorad": "TensorAD", "eager": "PyTorch", "inductor": "Default back end"}
PATIENCE = 900
"""Seconds for the first step, in which the default back end compiles for minutes."""


def measure_training(core_counts: list[int]) -> None:
    OUTPUT.mkdir(parents=True, exist_ok=True)
    columns = ["Cores", *BACKENDS.values(), "Speed-up", "Our first step", "The default's"]
    table = Table("A training step through torch.compile", "Model", *columns)
    for name in MODELS:
        for cores in core_counts:
            paths = {backend: OUTPUT / f"{name}-{backend}.npz" for backend in BACKENDS}
            scripts = {
                backend: Script("training_step.py", [backend, name, path], cores, PATIENCE)
                for backend, path in paths.items()
            }
            # The default back end draws other numbers for dropout, so its losses differ.
            if not np.allclose(load(paths["tensorad"]), load(paths["eager"]), rtol=2e-3):
                raise SystemExit(f"{name}: the losses differ from those of eager PyTorch")
            seconds = time_in_turn(scripts)
            for script in scripts.values():
                script.close()
            speedup = min(seconds["eager"], seconds["inductor"]) / seconds["tensorad"]
            firsts = (format_time(scripts[backend].first) for backend in ("tensorad", "inductor"))
            table.add(name, cores, *map(format_time, seconds.values()), f"{speedup:.2f}×", *firsts)
