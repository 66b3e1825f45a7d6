"""`linalg.generic`, in the forms that are hard to differentiate."""

import re

from harness.rules.row import row, static_and_dynamic


def generic(accesses, body):
    """The op with such `accesses` as `x[i, 2 * j] -> o[i]`, and the results `%r` and `%s`.

    In the body, `%x_` is the element of `%x`. A loop that some output lacks is a reduction.
    """
    ins, outs = (re.findall(r"(\w+)\[(.*?)\]", side) for side in accesses.split("->"))
    loops = sorted({loop for _, index in ins + outs for loop in re.findall(r"\b[a-z]\b", index)})
    maps = [f"affine_map<({', '.join(loops)}) -> ({index})>" for _, index in ins + outs]
    kinds = ['"parallel"' if all(d in i for _, i in outs) else '"reduction"' for d in loops]

    def listed(pattern, operands):
        return ", ".join(pattern.format(name) for name, _ in operands)

    inputs = f"ins({listed('%{}', ins)} : {listed('${}', ins)})" if ins else ""
    return f"""
        {", ".join(["%r", "%s"][: len(outs)])} = linalg.generic
            {{indexing_maps = [{", ".join(maps)}], iterator_types = [{", ".join(kinds)}]}}
            {inputs} outs({listed("%{}", outs)} : {listed("${}", outs)}) {{
        ^bb0({listed("%{0}_: ${0}_", ins + outs)}):{body}
        }} -> ({listed("${}", outs)})"""


ADD_PRODUCT = """
    %p = arith.mulf %x_, %y_ : f64
    %e = arith.addf %o_, %p : f64
    linalg.yield %e : f64"""

ADD_SINE = """
    %p = math.sin %x_ : f64
    %e = arith.addf %o_, %p : f64
    linalg.yield %e : f64"""

MULTIPLY = """
    %e = arith.mulf %o_, %x_ : f64
    linalg.yield %e : f64"""

# fmt: off
ROWS = [
    *static_and_dynamic("a map that reads its outs", "x: <?2x3>, o: <3x?2> -> r: <3x?2>",
        generic("x[j, i] -> o[i, j]", MULTIPLY)),
    *static_and_dynamic("a broadcast", "x: <?3>, o: <?2x?3> -> r: <?2x?3>",
        generic("x[j] -> o[i, j]", MULTIPLY)),
    *static_and_dynamic("a sum of sines", "x: <?2x?3>, o: <?3> -> r: <?3>",
        generic("x[i, j] -> o[j]", ADD_SINE)),
    row("a sum from zero", "x: <2x3> -> r: <2>",
        generic("x[i, j] -> zeros[i]", ADD_SINE.replace("%o_", "%zeros_"))),
    row("a sum of nothing", "x: <2x?0>, o: <2> -> r: <2>", generic("x[i, j] -> o[i]", ADD_SINE)),
    row("no loops", "x: <>, o: <> -> r: <>", generic("x[] -> o[]", MULTIPLY)),
    row("a scalar operand", "x: f64, y: <2x3>, o: <2> -> r: <2>",
        generic("x[], y[i, j] -> o[i]", ADD_PRODUCT)),
    *static_and_dynamic("overlapping reads", "x: <?7>, y: <?3>, o: <?3> -> r: <?3>",
        generic("x[2 * i + k], y[k] -> o[i]", ADD_PRODUCT)),
    row("overlapping reads of a sine", "x: <8>, y: <3>, o: <3> -> r: <3>",
        generic("x[2 * i + k + 1], y[k] -> o[i]", ADD_SINE)),
    row("a reversed window", "x: <6>, y: <3>, o: <4> -> r: <4>",
        generic("x[i - k + 2], y[k] -> o[i]", ADD_PRODUCT)),
    row("a reversal", "x: <4>, o: <4> -> r: <4>", generic("x[3 - i] -> o[i]", MULTIPLY)),
    row("floordiv and mod", "x: <2x3>, o: <6> -> r: <6>",
        generic("x[i floordiv 3, i mod 2] -> o[i]", MULTIPLY)),
    *static_and_dynamic("constant indices", "x: <?3x?4>, y: <1x?4>, o: <?4> -> r: <?4>",
        generic("x[2, i], y[0, i] -> o[i]", ADD_PRODUCT)),
    row("a constant index in the outs", "x: <2x3>, o: <2x2> -> r: <2x2>",
        generic("x[i, j] -> o[i, 1]", ADD_SINE)),
    *static_and_dynamic("a diagonal", "x: <?3x?3>, o: <> -> r: <>",
        generic("x[i, i] -> o[]", ADD_SINE)),
    row("a write to a diagonal", "x: <3>, o: <3x3> -> r: <3x3>", generic("x[i] -> o[i, i]", """
        %e = math.sin %x_ : f64
        linalg.yield %e : f64""")),
    row("overlapping writes", "x: <3>, y: <2>, o: <4> -> r: <4>",
        generic("x[i], y[k] -> o[i + k]", ADD_PRODUCT).replace("parallel", "reduction")),
    row("the last write wins", "x: <2x3>, o: <2> -> r: <2>", generic("x[i, j] -> o[i]", """
        %e = math.sin %x_ : f64
        linalg.yield %e : f64""")),
    *static_and_dynamic("a map and a sum", "x: <?2x3>, o: <?2x3>, t: <?2> -> r: <?2x3>, s: <?2>",
        generic("x[i, j] -> o[i, j], t[i]", """
        %e = math.exp %x_ : f64
        %sum = arith.addf %t_, %e : f64
        linalg.yield %e, %sum : f64, f64""")),
    row("a running sum", "x: <2x3>, o: <2x3>, t: <2> -> r: <2x3>, s: <2>",
        generic("x[i, j] -> o[i, j], t[i]", """
        %sum = math.fma %x_, %x_, %t_ : f64
        linalg.yield %sum, %sum : f64, f64""")),
    row("a masked difference", "x: <2x4>, m: <4xi1>, o: <2> -> r: <2>",
        generic("x[i, j], m[j] -> o[i]", """
        %p = math.exp %x_ : f64
        %less = arith.subf %o_, %p : f64
        %e = arith.select %m_, %less, %o_ : f64
        linalg.yield %e : f64""")),
    *static_and_dynamic("a maximum of products", "x: <?3x?4>, y: <?4>, o: <?3> -> r: <?3>",
        generic("x[i, j], y[j] -> o[i]", ADD_PRODUCT.replace("addf", "maximumf"))),
    row("a maximum with ties", "x: <2>, y: <3>, o: <> in -9..-8 -> r: <>",
        generic("x[i], y[j] -> o[]", ADD_SINE.replace("addf", "maximumf"))),
    *static_and_dynamic("max with argmax",
        "x: <?3x?4>, o: <?3>, t: <?3xi64> -> r: <?3>, s: <?3xi64>",
        generic("x[i, j] -> o[i], t[i]", """
        %j = linalg.index 1 : index
        %here = arith.index_cast %j : index to i64
        %wins = arith.cmpf ogt, %x_, %o_ : f64
        %max = arith.maximumf %x_, %o_ : f64
        %where = arith.select %wins, %here, %t_ : i64
        linalg.yield %max, %where : f64, i64""")),
    row("max by select", "x: <3x4>, o: <3> -> r: <3>", generic("x[i, j] -> o[i]", """
        %wins = arith.cmpf ogt, %x_, %o_ : f64
        %e = arith.select %wins, %x_, %o_ : f64
        linalg.yield %e : f64""")),
    row("products with no, one, two and three zeros", "x: <4x3> in 0..0, o: <4> -> r: <4>", """
        %y = arith.constant dense<[[2., 3., -1.], [2., 0., 3.], [0., 2., 0.], [0., 0., 0.]]> : $x
        %z = arith.addf %x, %y : $x
        %r = linalg.reduce { arith.mulf } ins(%z : $x) outs(%o : $o) dimensions = [1]"""),
    *static_and_dynamic("a recurrence", "x: <?2x?3x2>, y: <?3>, o: <?3> -> r: <?3>",
        generic("x[i, j, k], y[j] -> o[j]", """
        %p = math.fma %o_, %y_, %x_ : f64
        %e = math.tanh %p : f64
        linalg.yield %e : f64""")),
    row("coupled recurrences", "x: <2x3>, o: <2>, t: <2> in 0.5..2 -> r: <2>, s: <2>",
        generic("x[i, j] -> o[i], t[i]", """
        %max = arith.maximumf %o_, %x_ : f64
        %drop = arith.subf %o_, %max : f64
        %scale = math.exp %drop : f64
        %sum = math.fma %t_, %scale, %x_ : f64
        linalg.yield %max, %sum : f64, f64""")),
    *static_and_dynamic("a captured scalar", "x: <?2x3>, y: f64, o: <?2> -> r: <?2>",
        generic("x[i, j] -> o[i]", ADD_PRODUCT.replace("%y_", "%y"))),
    row("a yield of a captured scalar", "y: f64 -> r: <3>",
        generic("-> empty[i]", " linalg.yield %y : f64")),
    *static_and_dynamic("a lookup", "x: <?3>, k: <?5xindex> in 0..2, o: <?5> -> r: <?5>",
        generic("k[i] -> o[i]", " %x_ = tensor.extract %x[%k_] : $x" + MULTIPLY)),
    row("a lookup in a sum", "x: <3x2>, k: <5xindex> in 0..2, o: <2> -> r: <2>",
        generic("k[j] -> o[i]", """
        %i = linalg.index 0 : index
        %x_ = tensor.extract %x[%k_, %i] : $x""" + ADD_SINE)),
    *static_and_dynamic("a guarded lookup", "x: <?3>, k: <?8xindex> in -2..5, o: <?8> -> r: <?8>",
        generic("k[i] -> o[i]", """
        %inside = arith.cmpi ult, %k_, %c3 : index
        %e = scf.if %inside -> f64 {
          %read = tensor.extract %x[%k_] : $x
          %p = arith.mulf %read, %o_ : f64
          scf.yield %p : f64
        } else {
          scf.yield %o_ : f64
        }
        linalg.yield %e : f64""")),
    row("a branch in the body", "x: <6> -> r: <6>", generic("x[i] -> empty[i]", """
        %positive = arith.cmpf ogt, %x_, %zero : f64
        %e = scf.if %positive -> f64 {
          %root = math.sqrt %x_ : f64
          scf.yield %root : f64
        } else {
          %sine = math.sin %x_ : f64
          scf.yield %sine : f64
        }
        linalg.yield %e : f64""")),
    *static_and_dynamic("a loop in the body", "x: <?4>, y: <4> -> r: <?4>",
        generic("-> x[i]", """
        %i = linalg.index 0 : index
        %e = scf.for %j = %c0 to %i step %c1 iter_args(%p = %one) -> f64 {
          %term = tensor.extract %y[%j] : $y
          %next = math.fma %p, %x_, %term : f64
          scf.yield %next : f64
        }
        linalg.yield %e : f64""")),
    row("a call in the body", "x: <2x3>, o: <2> -> r: <2>", generic("x[i, j] -> o[i]", """
        %e = func.call @self_step(%o_, %x_) : (f64, f64) -> f64
        linalg.yield %e : f64"""), """
        func.func private @self_step(%sum: f64, %x: f64) -> f64 {
          %next = math.fma %x, %x, %sum : f64
          return %next : f64
        }"""),
]
