"""Calls a derivative that IREE compiled for the CPU, in a process of its own, as it may crash.

    call.py MODULE.vmfb FUNCTION INPUTS.npz RESULTS.npz

The module has that function, or the pair FUNCTION_forward and FUNCTION_backward.
"""

import sys
from pathlib import Path
from typing import Any

import iree.runtime as runtime
import numpy as np


def call(function: Any, *arguments: Any) -> list[Any]:
    results = function(*arguments)
    return list(results) if isinstance(results, tuple) else [results]


def main(binary: str, function: str, inputs: str, results: str) -> None:
    config = runtime.Config("local-sync")
    code = runtime.VmModule.copy_buffer(config.vm_instance, Path(binary).read_bytes())
    module = runtime.load_vm_module(code, config)
    with np.load(inputs) as archive:
        arguments = list(archive.values())
    if function in code.function_names:
        values = call(module[function], *arguments)
    else:
        loss, *residuals = call(module[f"{function}_forward"], *arguments)
        seed = np.ones((), loss.dtype)
        values = [loss, *call(module[f"{function}_backward"], *residuals, seed)]
    np.savez(results, *map(np.array, values))


if __name__ == "__main__":
    main(*sys.argv[1:])
