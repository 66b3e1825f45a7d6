"""Exports functions of one number together, and takes their derivatives in either mode."""

import jax
import numpy as np

import tensorad
from tensorad.export import export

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


def run(text, point, *chains):
    """For each chain, a row for the value and one for each order, of an elementwise function.

    A chain has the mode of each order.
    """
    rows = [["_".join(["main", *chain[:n]]) for n in range(len(chain) + 1)] for chain in chains]
    names = list(dict.fromkeys(name for row in rows for name in row))
    added = ""
    for name in names[1:]:
        lower, _, mode = name.rpartition("_")
        added += (
            DERIVATIVE.replace("STEP", STEPS[mode]).replace("LOWER", lower).replace("NAME", name)
        )
    types = ", ".join(["TYPE"] * len(names))
    added += f"func.func @orders(%x: TYPE) -> ({types}) {{\n"
    added += "".join(f"%{name} = func.call @{name}(%x) : (TYPE) -> TYPE\n" for name in names)
    added += f"return %{', %'.join(names)} : {types}\n}}\n"
    added = added.replace("TYPE", f"tensor<{len(point)}xf{8 * point.itemsize}>")
    text = f"{text.rstrip().removesuffix('}')}{added}}}\n"
    results = tensorad.compile(text, function="orders", threads=1).call([point])
    return [np.array([results[names.index(name)] for name in row]) for row in rows]
