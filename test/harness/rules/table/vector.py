"""The ops of `vector`. A row's value is computed on vectors, and its derivatives on tensors."""

import re

from harness.rules.row import Value, row, static_and_dynamic


def on_vectors(name, signature, body):
    """A row whose body has each tensor `%x` as a vector `%vx` of type `^x`, and defines `%vr`."""
    arguments, results = (
        [Value.parse(text.strip()) for text in side.split(",")] for side in signature.split("->")
    )
    lines = [body]
    for value in arguments + results:
        if value.dims is None:
            continue
        x, origin = value.name, ", ".join(["%c0"] * len(value.dims))
        if value in arguments:
            lines[:0] = [
                f"%pad.{x} = ub.poison : ${x}_",
                f"%v{x} = vector.transfer_read %{x}[{origin}], %pad.{x} : ${x}, ^{x}",
            ]
        else:
            lines += [
                f"%to.{x} = tensor.empty() : ${x}",
                f"%{x} = vector.transfer_write %v{x}, %to.{x}[{origin}] : ^{x}, ${x}",
            ]
    types = {value.name: value.type.replace("tensor", "vector") for value in arguments + results}
    return row(name, signature, re.sub(r"\^(\w)\b", lambda m: types[m[1]], "\n".join(lines)))


MATMUL = """indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>,
    affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]"""

# fmt: off
ACCESSES = [
    *static_and_dynamic("transfers over the edge",
        "x: <?5>, p: f64, i: index in 0..5 -> r: <?5>", """
        %v = vector.transfer_read %x[%i], %p : $x, vector<4xf64>
        %s = vector.reduction <add>, %v : vector<4xf64> into f64
        %b = vector.broadcast %s : f64 to vector<4xf64>
        %w = vector.fma %v, %b, %v : vector<4xf64>
        %r = vector.transfer_write %w, %x[%c3] : vector<4xf64>, $x"""),
    row("transfers that permute and broadcast", "x: <3x2x4>, y: <2x4x4> -> r: <2x4x4>", """
        %v = vector.transfer_read %x[%c1, %c1, %c1], %zero {in_bounds = [true, true, true],
            permutation_map = affine_map<(a, b, c) -> (c, 0, a)>} : $x, vector<3x4x2xf64>
        %r = vector.transfer_write %v, %y[%c0, %c1, %c0] {in_bounds = [true, true, true],
            permutation_map = affine_map<(a, b, c) -> (b, c, a)>} : vector<3x4x2xf64>, $y"""),
    row("masked transfers", "x: <?2x?3>, n: index in 0..3 -> r: <?2x?3>", """
        %m = vector.create_mask %c2, %n : vector<2x4xi1>
        %v = vector.mask %m { vector.transfer_read %x[%c0, %c0], %half {in_bounds = [true, true]}
            : $x, vector<2x4xf64> } : vector<2x4xi1> -> vector<2x4xf64>
        %w = math.sin %v : vector<2x4xf64>
        %r = vector.transfer_write %w, %x[%c0, %c0], %m {in_bounds = [true, true]}
            : vector<2x4xf64>, $x"""),
    row("a vectorized loop", "x: <?7> -> r: f64", """
        %start = arith.constant dense<1.0> : vector<2xf64>
        %n = tensor.dim %x, %c0 : $x
        %lanes = scf.for %i = %c0 to %n step %c2 iter_args(%sum = %start) -> vector<2xf64> {
          %v = vector.transfer_read %x[%i], %half : $x, vector<2xf64>
          %next = vector.fma %v, %sum, %v : vector<2xf64>
          scf.yield %next : vector<2xf64>
        }
        %r = vector.reduction <add>, %lanes : vector<2xf64> into f64"""),
    on_vectors("gather", "x: <2x3>, p: <4>, k: <4xi32> in 0..4, n: index in 0..4 -> r: <4>", """
        %m = vector.create_mask %n : vector<4xi1>
        %vr = vector.gather %x[%c0, %c1] [%vk], %m, %vp : $x, ^k, vector<4xi1>, ^p into ^r"""),
]

LANES = [
    on_vectors("broadcast", "x: <3x1> -> r: <2x3x2>", "%vr = vector.broadcast %vx : ^x to ^r"),
    on_vectors("transpose", "x: <2x3x4> -> r: <3x4x2>",
        "%vr = vector.transpose %vx, [1, 2, 0] : ^x to ^r"),
    on_vectors("shape_cast", "x: <2x3> -> r: <3x2>", "%vr = vector.shape_cast %vx : ^x to ^r"),
    on_vectors("extract and insert", "x: <3x2>, i: index in 0..1 -> r: <3x2>", """
        %s = vector.extract %vx[2, %i] : f64 from ^x
        %u = vector.extract %vx[1] : vector<2xf64> from ^x
        %w = vector.insert %s, %u[%i] : f64 into vector<2xf64>
        %vr = vector.insert %w, %vx[0] : vector<2xf64> into ^x"""),
    on_vectors("strided slices", "x: <4x3>, y: <2x3x4> -> r: <2x3x4>", """
        %s = vector.extract_strided_slice %vx {offsets = [1], sizes = [2], strides = [1]}
            : ^x to vector<2x3xf64>
        %vr = vector.insert_strided_slice %s, %vy {offsets = [1, 1, 1], strides = [1, 1]}
            : vector<2x3xf64> into ^y"""),
    on_vectors("shuffle", "x: <2>, y: <3> -> r: <4>",
        "%vr = vector.shuffle %vx, %vy [4, 0, 0, 2] : ^x, ^y"),
    on_vectors("interleave and deinterleave", "x: <2x4> -> r: <2x4>", """
        %even, %odd = vector.deinterleave %vx : ^x -> vector<2x2xf64>
        %vr = vector.interleave %odd, %even : vector<2x2xf64> -> ^r"""),
    on_vectors("elements", "x: <3>, s: f64 -> r: <2x2>", """
        %e:3 = vector.to_elements %vx : ^x
        %vr = vector.from_elements %e#2, %s, %e#0, %e#2 : ^r"""),
    on_vectors("step and a constant mask", "x: <4> -> r: <4>", """
        %steps = vector.step : vector<4xindex>
        %whole = arith.index_cast %steps : vector<4xindex> to vector<4xi32>
        %scale = arith.sitofp %whole : vector<4xi32> to ^x
        %scaled = arith.mulf %vx, %scale : ^x
        %m = vector.constant_mask [3] : vector<4xi1>
        %vr = arith.select %m, %scaled, %vx : vector<4xi1>, ^x"""),
]

REDUCTIONS = [
    *(on_vectors(f"reduction by {kind}", "x: <4> -> r: f64",
        f"%r = vector.reduction <{kind}>, %vx : ^x into f64")
      for kind in ("mul", "minimumf", "maxnumf")),
    on_vectors("masked multi_reduction", "x: <2x3x2>, a: <3>, n: index in 0..3 -> r: <3>", """
        %m = vector.create_mask %c2, %n, %c1 : vector<2x3x2xi1>
        %vr = vector.mask %m { vector.multi_reduction <maximumf>, %vx, %va [0, 2] : ^x to ^a }
            : vector<2x3x2xi1> -> ^r"""),
    on_vectors("contract", "x: <4x2>, y: <4x3>, a: <2x3> -> r: <2x3>",
        f"%vr = vector.contract {{{MATMUL}}} %vx, %vy, %va : ^x, ^y into ^a"),
    on_vectors("outerproduct", "x: <2>, y: <3> -> r: <2x3>",
        "%vr = vector.outerproduct %vx, %vy : ^x, ^y"),
    on_vectors("outerproduct with a scalar", "x: <3>, s: f64, a: <3> -> r: <3>",
        "%vr = vector.outerproduct %vx, %s, %va : ^x, f64"),
]
# fmt: on

ROWS = ACCESSES + LANES + REDUCTIONS
