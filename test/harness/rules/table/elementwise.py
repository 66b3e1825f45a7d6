"""The ops of `arith` and `math`."""

from harness.rules.row import row

ANY, POSITIVE, UNIT = "-2..2", "0.5..2", "-0.8..0.8"

# The range of each operand, and the ops that take such operands.
FLOAT_OPS = {
    (ANY,): """arith.negf math.absf math.asinh math.atan math.ceil math.cos math.cosh math.erf
        math.erfc math.exp math.exp2 math.expm1 math.floor math.round math.roundeven math.sin
        math.sinh math.tanh math.trunc""",
    (POSITIVE,): "math.log math.log10 math.log2 math.rsqrt math.sqrt",
    (UNIT,): "math.acos math.asin math.atanh math.log1p math.tan",
    ("1.2..3",): "math.acosh",
    ("-3..-0.5",): "math.cbrt",
    (ANY, ANY): """arith.addf arith.subf arith.mulf arith.maximumf arith.minimumf arith.maxnumf
        arith.minnumf math.copysign math.atan2 tad.chain_mul""",
    ("-5..5", POSITIVE): "arith.divf arith.remf",
    (POSITIVE, ANY): "math.powf",
    (ANY, ANY, ANY): "math.fma",
}

INTEGER_OPS = {
    ("-9..9",): "math.absi math.ctlz math.cttz math.ctpop",
    ("-9..9", "-9..9"): """arith.addi arith.subi arith.muli arith.andi arith.ori arith.xori
        arith.maxsi arith.maxui arith.minsi arith.minui""",
    ("-9..9", "1..4"): """arith.divsi arith.divui arith.remsi arith.remui arith.ceildivsi
        arith.ceildivui arith.floordivsi arith.shli arith.shrsi arith.shrui math.ipowi""",
}


def every_shape(name, signature, body):
    """A row with the body on scalars, one on static tensors, and one on dynamic tensors."""
    static, dynamic = (signature.replace("[", f"<{dims}x") for dims in ("5", "?5"))
    return [
        row(f"{name}, scalar", signature.replace("[", "").replace("]", ""), body),
        row(f"{name}, static", static.replace("]", ">"), body),
        row(f"{name}, dynamic", dynamic.replace("]", ">"), body),
    ]


def uniform(ops, element):
    """The name, the signature and the body of ops whose operands all have the result's type."""
    for ranges, names in ops.items():
        operands = dict(zip("abc", ranges, strict=False))
        arguments = ", ".join(f"{x}: [{element}] in {bounds}" for x, bounds in operands.items())
        for op in names.split():
            body = f"%r = {op} {', '.join(f'%{x}' for x in operands)} : $r"
            yield op, f"{arguments} -> r: [{element}]", body


# fmt: off
OTHER_FLOAT_OPS = [
    ("math.sincos", "x: [f64] -> s: [f64], c: [f64]", "%s, %c = math.sincos %x : $x"),
    ("math.fpowi", "x: [f64] in -2..-0.5, n: [i32] in -3..3 -> r: [f64]",
     "%r = math.fpowi %x, %n : $x, $n"),
    ("math.clampf", "x: [f64], a: [f64] in -1..-0.5, b: [f64] in 0.5..1 -> r: [f64]",
     "%r = math.clampf %x to [%a, %b] : $x"),
    ("arith.select", "c: [i1], a: [f64], b: [f64] -> r: [f64]",
     "%r = arith.select %c, %a, %b : $c, $r"),
    ("arith.extf", "x: [f32] -> r: [f64]", "%r = arith.extf %x : $x to $r"),
    ("arith.truncf", "x: [f64] -> r: [f32]", "%r = arith.truncf %x : $x to $r"),
]

FLOATS = [
    *(r for op in [*uniform(FLOAT_OPS, "f64"), *OTHER_FLOAT_OPS] for r in every_shape(*op)),
    row("select with one condition", "c: i1, a: <?3>, b: <?3> -> r: <?3>",
        "%r = arith.select %c, %a, %b : $r"),
    row("a negative base", "x: <4> in -2..-0.5 -> r: <4>", """
        %p = arith.constant dense<[0.0, 1.0, 2.0, -3.0]> : $x
        %r = math.powf %x, %p : $x"""),
    row("a square of zero", "x: <2> in 0..0 -> r: <2>", "%r = arith.mulf %x, %x : $x"),
    row("arith.scaling_extf", "x: <2xf32> -> r: <2>", """
        %s = arith.constant dense<[0.5, 4.0]> : tensor<2xf8E8M0FNU>
        %r = arith.scaling_extf %x, %s : $x, tensor<2xf8E8M0FNU> to $r"""),
    row("arith.scaling_truncf", "x: <2> -> r: <2xf32>", """
        %s = arith.constant dense<[0.5, 4.0]> : tensor<2xf8E8M0FNU>
        %r = arith.scaling_truncf %x, %s : $x, tensor<2xf8E8M0FNU> to $r"""),
]

CASTS = [
    ("arith.extsi", "i32", "i64"), ("arith.extui", "i32", "i64"), ("arith.trunci", "i64", "i8"),
    ("arith.index_cast", "i32", "index"), ("arith.index_castui", "i32", "index"),
    ("arith.sitofp", "i32", "f64"), ("arith.uitofp", "i32", "f64"), ("arith.fptosi", "f64", "i32"),
    ("arith.fptoui", "f64 in 0..9", "i32"), ("arith.bitcast", "f64", "i64"),
]

INTEGERS = [
    *(every_shape(*op)[0] for op in uniform(INTEGER_OPS, "i32")),
    *every_shape("arith.cmpi", "a: [i32], b: [i32] -> r: [i1]", "%r = arith.cmpi slt, %a, %b : $a"),
    *every_shape("arith.cmpf", "a: [f64], b: [f64] -> r: [i1]", "%r = arith.cmpf olt, %a, %b : $a"),
    *(row(op, f"x: {source} -> r: {target}", f"%r = {op} %x : $x to $r")
      for op, source, target in CASTS),
    *(row(op, "x: f64 -> r: i1", f"%r = {op} %x : $x")
      for op in ["math.isfinite", "math.isinf", "math.isnan", "math.isnormal"]),
    *(row(op, "a: <3xi32>, b: <3xi32> -> r: <3xi32>, h: <3xi32>", f"%r, %h = {op} %a, %b : $a")
      for op in ["arith.mulsi_extended", "arith.mului_extended"]),
    row("arith.addui_extended", "a: i32, b: i32 -> r: i32, c: i1",
        "%r, %c = arith.addui_extended %a, %b : i32, i1"),
    row("affine indices", "i: index in 0..9, j: index in 0..9 -> r: index, s: index, t: index", """
        %r = affine.apply affine_map<(i, j) -> (2 * i + j floordiv 3)>(%i, %j)
        %s = affine.min affine_map<(i, j) -> (i, j + 1)>(%i, %j)
        %t = affine.max affine_map<(i, j) -> (i, j - 1)>(%i, %j)"""),
]
