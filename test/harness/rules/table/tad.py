"""The ops of `tad`, but for `tad.chain_mul`, which is among the elementwise ones.

Some of them make a derivative differ from the slope on purpose. Here they are used so that the two
agree.
"""

from harness.rules.row import row, static_and_dynamic

# x * x * y, with its rules.
CUSTOM = """
    func.func private @self_f(%x: $x, %y: $x) -> $x {
      %xx = arith.mulf %x, %x : $x
      %r = arith.mulf %xx, %y : $x
      return %r : $x
    }
    func.func private @self_f_jvp(%x: $x, %y: $x, %r: $x, %dx: $x, %dy: $x) -> $x {
      %result, %by_x, %by_y = call @self_f_forward(%x, %y) : ($x, $x) -> ($x, $x, $x)
      %part = arith.mulf %by_x, %dx : $x
      %dr = math.fma %by_y, %dy, %part : $x
      return %dr : $x
    }
    func.func private @self_f_forward(%x: $x, %y: $x) -> ($x, $x, $x) {
      %xy = arith.mulf %x, %y : $x
      %by_x = arith.addf %xy, %xy : $x
      %by_y = arith.mulf %x, %x : $x
      %r = arith.mulf %by_y, %y : $x
      return %r, %by_x, %by_y : $x, $x, $x
    }
    func.func private @self_f_backward(%by_x: $x, %by_y: $x, %dr: $x) -> ($x, $x) {
      %dx = arith.mulf %by_x, %dr : $x
      %dy = arith.mulf %by_y, %dr : $x
      return %dx, %dy : $x, $x
    }"""
JVP, VJP = "jvp @self_f_jvp", "forward @self_f_forward backward @self_f_backward"

# fmt: off
ROWS = [
    row("chain_mul of a zero", "a: <3> in 0..0, b: <3> -> r: <3>",
        "%r = tad.chain_mul %a, %b : $r"),
    *static_and_dynamic("detach from an inner level", "x: <?3>, y: <?3> -> r: <?3>", """
        %w = tad.watch %x level 1 : $x
        %k = tad.detach %w level 1 : $x
        %s = math.sin %w : $x
        %p = arith.mulf %s, %k : $x
        %r = tad.backward %p seeds %y wrt %w level 1 : $x -> $x"""),
    row("detach of a shift that cancels", "x: <3>, y: <3> -> r: <3>", """
        %k = tad.detach %y : $y
        %less = arith.subf %x, %k : $x
        %e = math.exp %less : $x
        %scale = math.exp %k : $x
        %r = arith.mulf %e, %scale : $x"""),
    *static_and_dynamic("gather", "x: <?3x2>, i: <2x3xindex> in -1..2 -> r: <2x3x2>", """
        %r = tad.gather %x[%i] coordinates [-1, 2] index_dims [0, 1] : ($x, $i) -> $r"""),
    row("gather by two indices",
        "x: <3x2x3>, i: <?4xindex> in -1..2, j: <?4xindex> in 0..2 -> r: <2x?4>", """
        %n = tensor.dim %i, %c0 : $i
        %r = tad.gather %x[%i, %j] coordinates [-1, 0, -1] index_dims [1] sizes(%n)
            : ($x, $i, $j, index) -> $r"""),
    *static_and_dynamic("scatter_add",
        "s: <?5x2>, x: <?3x2>, i: <?5xindex> in -1..2 -> r: <?3x2>", """
        %r = tad.scatter_add %s into %x[%i] coordinates [-1, 1] index_dims [0]
            : ($s, $x, $i) -> $r"""),
    *static_and_dynamic("checkpoint", "x: <?3>, y: <?3> -> r: <?3>", """
        %p = tad.checkpoint -> $r {
          %s = math.sin %x : $x
          %e = arith.mulf %s, %y : $x
          tad.yield %e : $r
        }
        %r = arith.mulf %p, %x : $x"""),
    *(row(f"custom_call with {name}", f"x: {type}, y: {type} -> r: {type}",
          f"%r = tad.custom_call @self_f(%x, %y) {rules} : ($x, $x) -> $x", CUSTOM)
      for name, rules, type in [
          ("a JVP", JVP, "f64"), ("a JVP, dynamic", JVP, "<?3>"),
          ("a VJP", VJP, "f64"), ("a VJP, dynamic", VJP, "<?3>"),
          ("both rules", f"{JVP} {VJP}", "<3>")]),
    *(row(f"record {grow}".strip(), "x: <3>, n: index in 3..5 -> r: <3x3>", f"""
        %blank = tad.tape({size}) : tensor<?x3xf64>
        %tape, %last = scf.for %i = %c0 to %n step %c1 iter_args(%t = %blank, %a = %x)
            -> (tensor<?x3xf64>, $x) {{
          %next = tad.record %a into %t[%i] {grow} : $x into tensor<?x3xf64>
          %s = math.sin %a : $x
          scf.yield %next, %s : tensor<?x3xf64>, $x
        }}
        %r = tensor.extract_slice %tape[0, 0] [3, 3] [1, 1] : tensor<?x3xf64> to $r""")
      for size, grow in [("%n", ""), ("%c1", "grow")]),
    *static_and_dynamic("embedding", "x: <?4x2>, i: <?2x3xi64> in 0..3 -> r: <?2x3x2>",
        "%r = tad.embedding %x[%i] : $x, $i -> $r"),
    row("embedding, with padding that is not read", "x: <4x2>, i: <5xi32> in 0..2 -> r: <5x2>",
        "%r = tad.embedding %x[%i] {padding_idx = -1} : $x, $i -> $r"),
    row("embedding, with frequencies of one", "x: <4x2>, k: index in 0..2 -> r: <2x2>", """
        %i = tensor.from_elements %c3, %k : tensor<2xindex>
        %r = tad.embedding %x[%i] {scale_grad_by_freq} : $x, tensor<2xindex> -> $r"""),
    row("sparse_rows", "s: <2x3x2>, i: <2x3xindex> in -1..3 -> r: <4x2>",
        "%r = tad.sparse_rows %s at %i : $s, $i -> $r"),
    row("sparse_rows, dynamic", "s: <?5x2>, i: <?5xindex> in -1..3 -> r: <?4x2>",
        "%r = tad.sparse_rows %s at %i sizes(%c4) : $s, $i -> $r"),
    row("unpack_rows of a dense value", "x: <3x2> -> r: <?3x2>, i: <?3xi64>",
        "%i, %r = tad.unpack_rows %x : $x -> $i, $r"),
    row("unpack_rows of fixed rows", "s: <4x2> -> r: <?3x2>, i: <?3xi64>", """
        %ids = arith.constant dense<[5, 1, 5, 2]> : tensor<4xindex>
        %g = tad.sparse_rows %s at %ids : $s, tensor<4xindex> -> tensor<7x2xf64>
        %i, %r = tad.unpack_rows %g : tensor<7x2xf64> -> $i, $r"""),
    row("unpack_rows and back", "s: <4x2>, i: <4xindex> in 0..6 -> r: <7x2>", """
        %g = tad.sparse_rows %s at %i : $s, $i -> $r
        %rows, %values = tad.unpack_rows %g : $r -> tensor<?xi64>, tensor<?x2xf64>
        %ids = arith.index_cast %rows : tensor<?xi64> to tensor<?xindex>
        %sines = math.sin %values : tensor<?x2xf64>
        %r = tad.sparse_rows %sines at %ids : tensor<?x2xf64>, tensor<?xindex> -> $r"""),
]
