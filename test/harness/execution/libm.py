"""Every `math` op gives libm's answer, in every float type."""

import math
import sys

import numpy as np

from harness.tensor_run import evaluate

SAME_NAME = "acos asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log log2"
SAME_NAME += " log10 log1p sin sinh sqrt tan tanh trunc"
x, y, tiny = 0.625, 2.5, 2.0**-14
cases = [(f"math.{name} %x : !t", getattr(math, name)(x)) for name in SAME_NAME.split()]
cases += [
    ("math.absf %x : !t", x),
    ("math.acosh %y : !t", math.acosh(y)),
    ("math.atan2 %x, %y : !t", math.atan2(x, y)),
    ("math.clampf %y to [%tiny, %x] : !t", x),
    ("math.copysign %x, %y : !t", x),
    ("math.expm1 %tiny : !t", math.expm1(tiny)),
    ("math.fma %x, %y, %x : !t", x * y + x),
    ("math.fpowi %y, %n : !t, i64", y**-3),
    ("math.log1p %tiny : !t", math.log1p(tiny)),
    ("math.powf %x, %y : !t", x**y),
    ("math.round %y : !t", 3),
    ("math.roundeven %y : !t", 2),
    ("math.rsqrt %y : !t", y**-0.5),
    ("arith.remf %y, %x : !t", 0),
    ("arith.addf %pair#0, %pair#1 : !t", math.sin(x) + math.cos(x)),
    ("arith.sitofp %power : i64 to !t", 9),
]
tests = {"isfinite": 1, "isinf": 0, "isnan": 0, "isnormal": 1}
cases += [(f"arith.uitofp %{name} : i1 to !t", value) for name, value in tests.items()]

lines = ["%pair:2 = math.sincos %x : !t", "%two = arith.constant 2 : i64"]
lines += ["%power = math.ipowi %n, %two : i64"]
lines += [f"%{name} = math.{name} %x : !t" for name in tests]
lines += [f"%r{i} = {op}" for i, (op, _) in enumerate(cases)]
lines += ["return " + ", ".join(f"%r{i}" for i in range(len(cases)))]
types = ", ".join(["!t"] * len(cases))
body = "\n".join(lines)
function = f"func.func @main(%x: !t, %y: !t, %tiny: !t, %n: i64) -> ({types}) {{{body} : {types}}}"

inputs = [f"--input={value}" for value in (x, y, tiny, -3)]
for type, bits in {"bf16": 8, "f16": 11, "f32": 24, "f64": 53}.items():
    results, _ = evaluate(f"!t = {type}\n{function}", *inputs, *sys.argv[1:])
    for got, (op, want) in zip(results, cases, strict=True):
        np.testing.assert_allclose(float(got), want, rtol=2.0 ** (2 - bits), err_msg=f"{type} {op}")
