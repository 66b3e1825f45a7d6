"""Exports functions of one number together, and takes their derivatives in either mode."""

import subprocess
from pathlib import Path

import jax
import numpy as np
from export import export

from harness.models import compare  # noqa: F401

jax.config.update("jax_enable_x64", True)


STEPS = {
    "forward": """%w = tad.make_dual %x, %one level 1 : TYPE
        %y = func.call @LOWER(%w) : (TYPE) -> TYPE
        %primal, %d = tad.unpack_dual %y level 1 : TYPE""",
    "reverse": """%w = tad.watch %x level 1 : TYPE
        %y = func.call @LOWER(%w) : (TYPE) -> TYPE
        %d = tad.backward %y seeds %one wrt %w level 1 : TYPE -> TYPE""",
}
DERIVATIVE = """func.func private @NAME(%x: TYPE) -> TYPE {
    %one = arith.constant dense<1.0> : TYPE
    STEP
    return %d : TYPE
}
"""


def export_text(function, point):
    return export(function, [point]).text


def run(text, point, modes, *flags):
    """A row for the value, and one for each order, of a function of each element of `point`.

    `modes` has the mode of each order.
    """
    names = ["main", *(f"order{n + 1}" for n in range(len(modes)))]
    added = ""
    for lower, name, mode in zip(names, names[1:], modes, strict=False):
        added += (
            DERIVATIVE.replace("STEP", STEPS[mode]).replace("LOWER", lower).replace("NAME", name)
        )
    types = ", ".join(["TYPE"] * len(names))
    added += f"func.func @orders(%x: TYPE) -> ({types}) {{\n"
    added += "".join(f"%{name} = func.call @{name}(%x) : (TYPE) -> TYPE\n" for name in names)
    added += f"return %{', %'.join(names)} : {types}\n}}\n"
    added = added.replace("TYPE", f"tensor<{len(point)}xf{8 * point.itemsize}>")
    Path("model.mlir").write_text(f"{text.rstrip().removesuffix('}')}{added}}}\n")
    np.save("point.npy", point)
    files = ["--input=@point.npy", "--output=@results.npz"]
    command = ["tensor-run", "model.mlir", "--function=orders", *files, "--threads=1", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    with np.load("results.npz") as results:
        return np.array(list(results.values()))
