"""The ops of `tensor`."""

from harness.rules.row import row, static_and_dynamic

# fmt: off
ROWS = [
    *static_and_dynamic("extract", "x: <?3x4>, i: index in 0..2 -> r: f64",
        "%r = tensor.extract %x[%i, %c2] : $x"),
    row("extract of rank 0", "x: <> -> r: f64", "%r = tensor.extract %x[] : $x"),
    *static_and_dynamic("insert", "s: f64, x: <?3x4>, i: index in 0..2 -> r: <?3x4>",
        "%r = tensor.insert %s into %x[%i, %c2] : $x"),
    *static_and_dynamic("extract_slice, strided", "x: <?5x?7> -> r: <2x3>",
        "%r = tensor.extract_slice %x[1, 0] [2, 3] [2, 3] : $x to $r"),
    *static_and_dynamic("extract_slice, rank-reducing", "x: <3x?4x2>, i: index in 0..2 -> r: <3>",
        "%r = tensor.extract_slice %x[%i, 1, 1] [1, 3, 1] [1, 1, 1] : $x to $r"),
    row("extract_slice, all dynamic", "x: <?9>, i: index in 0..2, s: index in 1..3 -> r: <?3>",
        "%r = tensor.extract_slice %x[%i] [%c3] [%s] : $x to $r"),
    row("extract_slice, of a size that is data", "x: <5>, n: index in 0..5 -> r: <5>", """
        %s = tensor.extract_slice %x[0] [%n] [1] : $x to tensor<?xf64>
        %e = math.exp %s : tensor<?xf64>
        %r = tensor.insert_slice %e into %x[0] [%n] [1] : tensor<?xf64> into $x"""),
    *static_and_dynamic("insert_slice, strided", "s: <2x3>, x: <?5x?7> -> r: <?5x?7>",
        "%r = tensor.insert_slice %s into %x[1, 0] [2, 3] [2, 3] : $s into $x"),
    *static_and_dynamic("insert_slice, rank-reducing",
        "s: <3>, x: <3x?4x2>, i: index in 0..2 -> r: <3x?4x2>",
        "%r = tensor.insert_slice %s into %x[%i, 1, 1] [1, 3, 1] [1, 1, 1] : $s into $x"),
    row("insert_slice, all dynamic",
        "s: <?3>, x: <?9>, i: index in 0..2, k: index in 1..3 -> r: <?9>", """
        %n = tensor.dim %s, %c0 : $s
        %r = tensor.insert_slice %s into %x[%i] [%n] [%k] : $s into $x"""),
    *static_and_dynamic("pad with a constant", "x: <?2x3> -> r: <?5x4>", """
        %r = tensor.pad %x low[1, 0] high[2, 1] {
        ^bb0(%i: index, %j: index):
          tensor.yield %half : f64
        } : $x to $r"""),
    *static_and_dynamic("pad with an active value", "x: <?2x3>, p: f64 -> r: <?5x4>", """
        %r = tensor.pad %x low[1, 0] high[2, 1] {
        ^bb0(%i: index, %j: index):
          tensor.yield %p : f64
        } : $x to $r"""),
    *static_and_dynamic("pad by position", "x: <?2x3>, p: <4> -> r: <?5x4>", """
        %r = tensor.pad %x low[1, 0] high[2, 1] {
        ^bb0(%i: index, %j: index):
          %e = tensor.extract %p[%j] : $p
          %s = math.sin %e : f64
          tensor.yield %s : f64
        } : $x to $r"""),
    row("pad by amounts that are data", "x: <3>, n: index in 0..2 -> r: <?5>", """
        %m = arith.subi %c2, %n : index
        %r = tensor.pad %x low[%n] high[%m] {
        ^bb0(%i: index):
          tensor.yield %one : f64
        } : $x to $r"""),
    *static_and_dynamic("concat", "a: <2x?3>, b: <2x1> -> r: <2x?7>",
        "%r = tensor.concat dim(1) %a, %b, %a : ($a, $b, $a) -> $r"),
    *static_and_dynamic("collapse_shape", "x: <2x?3x2> -> r: <?6x2>",
        "%r = tensor.collapse_shape %x [[0, 1], [2]] : $x into $r"),
    row("collapse_shape, two dynamic sizes", "x: <?2x?3> -> r: <?6>",
        "%r = tensor.collapse_shape %x [[0, 1]] : $x into $r"),
    row("collapse_shape to rank 0", "x: <1x1> -> r: <>",
        "%r = tensor.collapse_shape %x [] : $x into $r"),
    row("expand_shape", "x: <6x2> -> r: <2x3x2>",
        "%r = tensor.expand_shape %x [[0, 1], [2]] output_shape [2, 3, 2] : $x into $r"),
    row("expand_shape, dynamic", "x: <?6> -> r: <2x?3>", """
        %n = tensor.dim %x, %c0 : $x
        %m = arith.divui %n, %c2 : index
        %r = tensor.expand_shape %x [[0, 1]] output_shape [2, %m] : $x into $r"""),
    row("expand_shape from rank 0", "x: <> -> r: <1x1>",
        "%r = tensor.expand_shape %x [] output_shape [1, 1] : $x into $r"),
    *static_and_dynamic("reshape", "x: <?2x?6> -> r: <?4x?3>", """
        %shape = arith.constant dense<[4, 3]> : tensor<2xi32>
        %r = tensor.reshape %x(%shape) : ($x, tensor<2xi32>) -> $r"""),
    row("cast", "x: <2x?3> -> r: <?2x3>", "%r = tensor.cast %x : $x to $r"),
    row("from_elements", "a: f64, b: f64 -> r: <2x2>",
        "%r = tensor.from_elements %a, %b, %one, %a : $r"),
    row("from_elements of rank 0", "a: f64 -> r: <>", "%r = tensor.from_elements %a : $r"),
    row("splat", "a: f64 -> r: <2x3>", "%r = tensor.splat %a : $r"),
    row("splat, dynamic", "a: f64, x: <?3> -> r: <2x?3>", """
        %n = tensor.dim %x, %c0 : $x
        %r = tensor.splat %a[%n] : $r"""),
    row("generate", "x: <?3>, a: f64 -> r: <?3x2>", """
        %n = tensor.dim %x, %c0 : $x
        %r = tensor.generate %n {
        ^bb0(%i: index, %j: index):
          %p = tensor.extract %x[%i] : $x
          %q = tensor.extract %x[%j] : $x
          %e = math.fma %p, %q, %a : f64
          tensor.yield %e : f64
        } : $r"""),
    row("gather of elements", "x: <3x3>, i: <5x2xindex> in 0..2 -> r: <5>",
        "%r = tensor.gather %x[%i] gather_dims([0, 1]) : ($x, $i) -> $r"),
    *static_and_dynamic("gather of columns", "x: <2x?3>, i: <?4x1xi32> in 0..2 -> r: <?4x2x1>",
        "%r = tensor.gather %x[%i] gather_dims([1]) : ($x, $i) -> $r"),
    *static_and_dynamic("scatter", "s: <2x1x3>, x: <?4x3>, k: index in 0..2 -> r: <?4x3>", """
        %i = tensor.from_elements %c3, %k : tensor<2x1xindex>
        %r = tensor.scatter %s into %x[%i] scatter_dims([0]) unique
            : ($s, $x, tensor<2x1xindex>) -> $r"""),
    row("slices of integers", "x: <4x3xi32>, i: index in 0..2 -> r: <4x3xi32>", """
        %s = tensor.extract_slice %x[%i, 0] [1, 3] [1, 1] : $x to tensor<3xi32>
        %r = tensor.insert_slice %s into %x[3, 0] [1, 3] [1, 1] : tensor<3xi32> into $x"""),
    row("tensor.bitcast", "x: <3> -> r: <3xi64>", "%r = tensor.bitcast %x : $x to $r"),
]
