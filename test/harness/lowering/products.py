"""Products come out of every mode as named ops, and compute what the generics did.

    products.py GROUP [--dynamic] MODE...

Each mode derives what the one before it wrote, so all but the first start from named ops. The
reference is `tensor-run -O0 --derive`, which names nothing. The inputs make every sum exact.
"""

import argparse
import re
import subprocess
from pathlib import Path

import numpy as np

from harness.cpu.program import MULTIPLY_ADD, Program, agree

SIZES = {"b": 2, "n": 2, "c": 3, "f": 2, "g": 2, "i": 3, "j": 3, "k": 3, "u": 1}
OFFSETS = {"d": "x", "h": "y", "w": "z"}
STOCK = ["--linalg-specialize-generic-ops", "--canonicalize", "--linalg-generalize-named-ops"]


def add(p, sizes, indices, shapes, body=MULTIPLY_ADD, elements=("f32",) * 3):
    operands = [
        (p.input(shape, element), ", ".join(own))
        for own, shape, element in zip(indices, shapes, elements, strict=True)
    ]
    p.output(str(indices), p.generic(list(sizes), operands[:2], operands[2:], body))


def contract(p, equation, **more):
    indices = equation.split(",")
    sizes = {loop: SIZES[loop] for loop in "".join(indices)}
    add(p, sizes, indices, [[sizes[loop] for loop in own] for own in indices], **more)


def convolve(p, layouts, size=2, stride=1, dilation=1, **more):
    """The letters of the layouts are those of Naming/Convolutions.cpp. The last axis has the
    stride and the dilation, and one more element than its windows reach."""
    image, kernel, result = layouts.split(",")
    sizes = {loop: SIZES[loop] for loop in image + kernel if loop in SIZES}
    windows, lengths = {}, {}
    for axis in (axis for axis in OFFSETS if axis in image):
        k, s, d = (size, stride, dilation) if axis == "w" else (2, 1, 1)
        sizes |= {axis: 3, OFFSETS[axis]: k}
        windows[axis] = f"{axis} * {s} + {OFFSETS[axis]} * {d}"
        lengths[axis] = 2 * s + d * (k - 1) + 1 + (s > 1)
    kernel = [OFFSETS.get(loop, loop) for loop in kernel]
    shapes = [[lengths.get(loop, sizes[loop]) for loop in image]]
    shapes += [[sizes[loop] for loop in own] for own in (kernel, result)]
    add(p, sizes, [[windows.get(loop, loop) for loop in image], kernel, result], shapes, **more)


def contractions(p):
    # The matrices are square, so a transpose that is lost changes only the numbers.
    matrices = ["ik,kj,ij", "ki,kj,ij", "ik,jk,ji", "ki,jk,ij", "ik,ku,iu", "bik,bkj,bij"]
    vectors = ["k,k,", "ik,k,i", "ki,k,i", "bik,bk,bi"]
    for equation in [*matrices, *vectors, "bik,kj,bij", "ibk,bjk,jib", "ikc,ckj,ij"]:
        contract(p, equation)
    contract(p, "ki,kj,ij", body="%m = arith.mulf %a, %b : $E; %r = arith.subf %o, %m : $E")


def convolutions(p):
    convolve(p, "w,w,w")
    convolve(p, "hw,hw,hw", stride=2, size=3)
    convolve(p, "ncw,fcw,nfw", dilation=2)
    convolve(p, "nhwc,hwcf,nhwf", stride=2, size=3)
    convolve(p, "nchw,fchw,nfhw", stride=2, dilation=3)
    convolve(p, "ndhwc,dhwcf,ndhwf")
    convolve(p, "cwhn,fwch,hfnw")


def groups(p):
    convolve(p, "nhwg,hwg,nhwg", stride=2, size=3)
    convolve(p, "ngw,gw,ngw", dilation=2)
    convolve(p, "nhwg,hwgf,nhwgf")
    convolve(p, "ngchw,gfchw,ngfhw", dilation=2)
    convolve(p, "nwgc,wcgf,nwgf", stride=2, size=3)


def patches(p):
    """Windows that do not overlap, or that have too many phases for a convolution each."""
    convolve(p, "nwc,wcf,nwf", size=1)
    convolve(p, "ncw,fcw,nfw", size=1, stride=2)
    convolve(p, "nwc,wcf,nwf", size=3, stride=3)
    convolve(p, "nwc,wcf,nwf", size=2, stride=3)
    convolve(p, "nwc,wcf,nwf", size=20, stride=17)


def casts(p):
    body = "%x = arith.{} %a : {} to $E; %y = arith.extf %b : f16 to $E; "
    body += "%m = arith.mulf %x, %y : $E; %r = arith.addf %o, %m : $E"
    for cast, element in (("extf", "f16"), ("sitofp", "i8"), ("uitofp", "i8"), ("uitofp", "i1")):
        more = {"body": body.format(cast, element), "elements": (element, "f16", "f32")}
        contract(p, "ki,kj,ij", **more)
        convolve(p, "nwc,wcf,nwf", stride=2, size=3, **more)


GROUPS = {f.__name__: f for f in (contractions, convolutions, groups, patches, casts)}


def output(*command, text=None):
    return subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE, check=True).stdout


def run(text, arguments, *flags):
    np.savez("inputs.npz", *arguments)
    output("tensor-run", "-", "--input=@inputs.npz", "--output=@results.npz", *flags, text=text)
    with np.load("results.npz") as results:
        return list(results.values())


def find_unnamed(text):
    """The generics that have a reduction and a plain product."""
    generics = re.findall(r"linalg\.generic.*?linalg\.yield", text, re.DOTALL)
    return [op for op in generics if '"reduction"' in op and "mulf" in op and "select" not in op]


def extend(mode, arguments, results, rng):
    """The arguments of the derivative of a function that has these arguments and results."""

    def draw(like):
        return [(rng.integers(-4, 5, x.shape) / 4).astype(x.dtype) for x in like if is_float(x)]

    def is_float(x):
        return x.dtype.kind == "f"

    if mode == "vmap":
        return [np.stack([x, *draw([x])]) if is_float(x) else x for x in arguments]
    return arguments + draw(arguments if mode == "jvp" else results)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("group", choices=GROUPS)
    parser.add_argument("modes", nargs="+")
    parser.add_argument("--dynamic", action="store_true")
    flags = parser.parse_args()
    p = Program(0, flags.dynamic)
    GROUPS[flags.group](p)
    source = derived = p.text()
    arguments = [np.int64(0), *(data for _, data in p.arguments)]
    results = [np.zeros(tensor.shape, np.float32) for _, tensor in p.results]
    function, derivations = "main", []
    for mode in flags.modes:
        wrt = ",".join(str(i) for i, x in enumerate(arguments) if x.dtype.kind == "f")
        options = f"function={function} mode={mode} wrt={wrt}"
        function += f"_{mode}"
        derivations.append(f"--derive={options}")
        arguments = extend(mode, arguments, results, p.rng)
        results = run(source, arguments, "-O0", *derivations)
        derived = output("tensor-opt", f"--tad-derive={options}", text=derived)

    lowered = output("tensor-opt", "--tad-to-linalg", "--mlir-print-local-scope", text=derived)
    Path("lowered.mlir").write_text(lowered)
    unnamed = find_unnamed(lowered)
    assert not unnamed, "\n\n".join(unnamed)
    for path, text, level in (
        ("the tuned path", derived, "--threads=1"),
        ("stock passes", output("mlir-opt", *STOCK, text=lowered), "-O0"),
    ):
        actual = run(text, arguments, f"--function={function}", level)
        wrong = [i for i, pair in enumerate(zip(actual, results, strict=True)) if not agree(*pair)]
        assert not wrong, f"after {path}, these results differ: {wrong}"


if __name__ == "__main__":
    main()
