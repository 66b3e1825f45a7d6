"""Nests of loops and branches, whose tapes are flat, and reads through views in loops.

Conditions and trip counts differ between the examples of a batch. A tensor of dynamic size counts
as large, so a branch writes it to a tape of its own.
"""

from harness.rules.program import floats, function, named, reverse
from harness.rules.row import Row, row

STEP = """%e = tensor.extract %x[%k] : $x
          %u = arith.addf %e, %v : f64
          %s = math.sin %u : f64"""


def recurrence(write, read):
    """Each trip reads one element of what the loop carries, and writes one."""
    return f"""
        %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %x) -> $x {{
          %next = arith.addi %i, %c1 : index
          %odd = arith.remui %i, %c2 : index
          {read}
          %s = math.sin %e : f64
          %p = arith.mulf %s, %e : f64
          {write}
          scf.yield %u : $x
        }}"""


def gradient(of):
    """The row that is the VJP of another, so that its tapes are themselves batched."""
    seeds, gradients = named("seed", floats(of.results)), named("d", floats(of.arguments))
    body = "\n".join(reverse("@self_f", of.arguments, of.results, seeds, gradients))
    callee = function("private @self_f", of.arguments, of.results, [of.body])
    name = f"the gradient of {of.name}"
    return Row(name, of.arguments + seeds, gradients, body, callee + of.functions)


WRITE = "%u = tensor.insert %p into %t[%next] : $x"
MATRIX = "tensor<?x?xf64>"
EXPAND = f"%z = tensor.expand_shape %t [[0, 1]] output_shape [%c2, %c2] : $x into {MATRIX}"
IS_ODD = "%isOdd = arith.cmpi eq, %odd, %c1 : index"

# fmt: off
TAPES = [
    row("a box", "x: <3>, y: f64, m: index in 0..3, n: index in 0..3 -> r: f64", f"""
        %r = scf.for %i = %c1 to %c5 step %c2 iter_args(%a = %y) -> f64 {{
          %middle = scf.for %j = %c0 to %m step %c1 iter_args(%b = %a) -> f64 {{
            %inner = scf.for %k = %c0 to %n step %c1 iter_args(%v = %b) -> f64 {{
              {STEP}
              scf.yield %s : f64
            }}
            scf.yield %inner : f64
          }}
          scf.yield %middle : f64
        }}"""),
    row("ragged, three deep", "x: <4>, y: f64, n: index in 2..4 -> r: f64", f"""
        %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %y) -> f64 {{
          %middle = scf.for %j = %i to %c4 step %c1 iter_args(%b = %a) -> f64 {{
            %inner = scf.for %k = %i to %j step %c1 iter_args(%v = %b) -> f64 {{
              {STEP}
              scf.yield %s : f64
            }}
            %cosine = math.cos %inner : f64
            scf.yield %cosine : f64
          }}
          scf.yield %middle : f64
        }}"""),
    row("a while in a branch", "x: <3>, y: f64, n: <3xindex> in 0..3 -> r: f64", f"""
        %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %y) -> f64 {{
          %length = tensor.extract %n[%i] : $n
          %runs = arith.cmpi ne, %length, %c1 : index
          %next = scf.if %runs -> f64 {{
            %last:2 = scf.while (%j = %c0, %b = %a) : (index, f64) -> (index, f64) {{
              %more = arith.cmpi ult, %j, %length : index
              scf.condition(%more) %j, %b : index, f64
            }} do {{
            ^bb0(%k: index, %v: f64):
              {STEP}
              %after = arith.addi %k, %c1 : index
              scf.yield %after, %s : index, f64
            }}
            scf.yield %last#1 : f64
          }} else {{
            %square = arith.mulf %a, %a : f64
            scf.yield %square : f64
          }}
          scf.yield %next : f64
        }}"""),
    row("branches on a whole tensor", "x: <?3>, n: <3xindex> in 0..2 -> r: <?3>", """
        %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %x) -> $x {
          %key = tensor.extract %n[%i] : $n
          %next = scf.index_switch %key -> $x
          case 0 {
            %s = math.sin %t : $x
            scf.yield %s : $x
          }
          case 1 {
            %p = arith.mulf %t, %x : $x
            scf.yield %p : $x
          }
          default {
            %e = tensor.extract %t[%i] : $x
            %s = math.cos %e : f64
            %u = tensor.insert %s into %t[%c1] : $x
            scf.yield %u : $x
          }
          scf.yield %next : $x
        }"""),
    row("slices that differ in size", "x: <3x3>, c: i1, n: index in 0..2 -> r: <3x3>", f"""
        %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%a = %x) -> $x {{
          %inner = scf.for %j = %c0 to %n step %c1 iter_args(%t = %a) -> $x {{
            %part = tensor.extract_slice %t[0, 0] [%i, %c2] [1, 1] : $x to {MATRIX}
            %s = math.sin %part : {MATRIX}
            %new = scf.if %c -> {MATRIX} {{
              %p = arith.mulf %s, %part : {MATRIX}
              scf.yield %p : {MATRIX}
            }} else {{
              scf.yield %s : {MATRIX}
            }}
            %u = tensor.insert_slice %new into %t[0, 1] [%i, %c2] [1, 1] : {MATRIX} into $x
            scf.yield %u : $x
          }}
          scf.yield %inner : $x
        }}"""),
    row("a rare loop on a whole tensor", "x: <?3>, n: <3xindex> in 0..2 -> r: <?3>", """
        %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x) -> $x {
          %length = tensor.extract %n[%i] : $n
          %inner = scf.for %j = %c0 to %length step %c1 iter_args(%t = %a) -> $x {
            %s = math.sin %a : $x
            %p = arith.mulf %s, %t : $x
            scf.yield %p : $x
          }
          scf.yield %inner : $x
        }"""),
    # With `to %i`, no element changes after the inner loop has read it.
    *(row(f"substitution, to {end}", "x: <?3> in 0.5..1, n: index in 2..3 -> r: <?3>", f"""
        %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> $x {{
          %next = arith.addi %i, %c1 : index
          %inner = scf.for %k = %c0 to {end} step %c1 iter_args(%t = %a) -> $x {{
            %e = tensor.extract %t[%k] : $x
            %old = tensor.extract %t[%i] : $x
            %p = math.sin %e : f64
            %new = arith.addf %old, %p : f64
            %u = tensor.insert %new into %t[%i] : $x
            scf.yield %u : $x
          }}
          scf.yield %inner : $x
        }}""") for end in ["%i", "%next", "%n"]),
    row("a read of an old version", "x: <?3> -> r: <?3>", """
        %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %x) -> $x {
          %u = tensor.insert %half into %t[%i] : $x
          %inner = scf.for %k = %c0 to %c2 step %c1 iter_args(%v = %one) -> f64 {
            %e = tensor.extract %t[%i] : $x
            %p = arith.mulf %e, %v : f64
            scf.yield %p : f64
          }
          %w = tensor.insert %inner into %u[%c0] : $x
          scf.yield %w : $x
        }"""),
    row("a sum that is the same on each trip", "x: <?3>, n: index in 0..3 -> r: <>", """
        %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %zeros) -> $r {
          %sines = math.sin %x : $x
          %sum = linalg.reduce { arith.addf } ins(%sines : $x) outs(%zeros : $r) dimensions = [0]
          %next = math.fma %a, %sum, %sum : $r
          scf.yield %next : $r
        }"""),
    row("a while with checkpoints", "x: f64, n: index in 0..9 -> r: f64", """
        %end, %r = scf.while (%j = %c0, %b = %x) : (index, f64) -> (index, f64) {
          %more = arith.cmpi ult, %j, %n : index
          scf.condition(%more) %j, %b : index, f64
        } do {
        ^bb0(%k: index, %v: f64):
          %u = arith.addf %v, %x : f64
          %s = math.sin %u : f64
          %after = arith.addi %k, %c1 : index
          scf.yield %after, %s : index, f64
        } attributes {tad.checkpoint}"""),
    row("scratch in a branch", "x: <?4>, n: index in 0..4 -> r: f64", """
        %first = tensor.extract %x[%c0] : $x
        %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %first) -> f64 {
          %skips = arith.cmpi eq, %i, %c1 : index
          %next = scf.if %skips -> f64 {
            scf.yield %a : f64
          } else {
            %size = arith.addi %n, %c1 : index
            %room = tensor.empty(%size) : $x
            %started = tensor.insert %a into %room[%c0] : $x
            %t = scf.for %j = %c0 to %i step %c1 iter_args(%u = %started) -> $x {
              %e = tensor.extract %x[%j] : $x
              %last = tensor.extract %u[%j] : $x
              %p = arith.mulf %e, %last : f64
              %k = arith.addi %j, %c1 : index
              %v = tensor.insert %p into %u[%k] : $x
              scf.yield %v : $x
            }
            %end = tensor.extract %t[%i] : $x
            %s = math.sin %end : f64
            scf.yield %s : f64
          }
          scf.yield %next : f64
        }"""),
]

RECURSIONS = [
    row("a recursion in a tree", "x: f64, n: index in 0..3 -> r: f64", """
        %r = func.call @self_tree(%x, %x, %n) : (f64, f64, index) -> f64""", """
        func.func private @self_tree(%x: f64, %y: f64, %n: index) -> f64 {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %y) -> f64 {
            %child = func.call @self_tree(%x, %a, %i) : (f64, f64, index) -> f64
            %p = math.fma %child, %a, %x : f64
            %s = math.sin %p : f64
            scf.yield %s : f64
          }
          return %r : f64
        }"""),
    row("a mutual recursion on halves", "x: <?5>, y: <2> -> r: <2>", """
        %r = func.call @self_whole(%x, %y) : ($x, $y) -> $y""", """
        func.func private @self_whole(%x: $x, %y: $y) -> $y {
          %c0 = arith.constant 0 : index
          %n = tensor.dim %x, %c0 : $x
          %r = scf.index_switch %n -> $y
          case 1 {
            %e = tensor.extract %x[%c0] : $x
            %s = tensor.splat %e : $y
            %p = arith.mulf %s, %y : $y
            scf.yield %p : $y
          }
          default {
            %s = math.sin %x : $x
            %both:2 = func.call @self_halves(%n, %s, %y) : (index, $x, $y) -> ($y, $y)
            %p = arith.addf %both#0, %both#1 : $y
            scf.yield %p : $y
          }
          return %r : $y
        }
        func.func private @self_halves(%n: index, %x: $x, %y: $y) -> ($y, $y) {
          %c2 = arith.constant 2 : index
          %half = arith.divui %n, %c2 : index
          %rest = arith.subi %n, %half : index
          %left = tensor.extract_slice %x[0] [%half] [1] : $x to $x
          %right = tensor.extract_slice %x[%half] [%rest] [1] : $x to $x
          %a = func.call @self_whole(%left, %y) : ($x, $y) -> $y
          %b = func.call @self_whole(%right, %a) : ($x, $y) -> $y
          return %a, %b : $y, $y
        }"""),
    row("a recursion that updates one tensor", "x: <?4>, n: index in 0..3 -> r: <?4>", """
        %r = func.call @self_sweep(%x, %n) : ($x, index) -> $x""", """
        func.func private @self_sweep(%x: $x, %n: index) -> $x {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> $x {
            %before = tensor.extract %t[%n] : $x
            %u = func.call @self_sweep(%t, %i) : ($x, index) -> $x
            %size = tensor.dim %t, %c0 : $x
            %last = arith.subi %size, %c1 : index
            %after = tensor.extract %u[%i] : $x
            %p = math.fma %before, %after, %after : f64
            %s = math.sin %p : f64
            %v = tensor.insert %s into %u[%last] : $x
            %w = tensor.insert %p into %v[%i] : $x
            scf.yield %w : $x
          }
          return %r : $x
        }"""),
    row("a recursion with an array of its own", "x: <?4x2>, n: index in 0..2 -> r: <?4x2>", """
        %r = func.call @self_fill(%x, %n) : ($x, index) -> $x""", """
        func.func private @self_fill(%x: $x, %n: index) -> $x {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %start = math.cos %x : $x
          %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%own = %start, %given = %x) -> ($x, $x) {
            %u = func.call @self_fill(%own, %i) : ($x, index) -> $x
            %e = tensor.extract %u[%i, %c1] : $x
            %row = tensor.extract_slice %u[%n, 0] [1, 2] [1, 1] : $x to tensor<2xf64>
            %v = tensor.insert %e into %given[%n, %c0] : $x
            %w = tensor.insert_slice %row into %v[%i, 0] [1, 2] [1, 1] : tensor<2xf64> into $x
            %doubled = linalg.map ins(%w : $x) outs(%u : $x) (%a: f64, %b: f64) {
              %p = math.fma %a, %b, %b : f64
              linalg.yield %p : f64
            }
            scf.yield %w, %doubled : $x, $x
          }
          %e = tensor.extract %r#0[%c1, %c1] : $x
          %end = tensor.insert %e into %r#1[%c0, %c0] : $x
          return %end : $x
        }"""),
    row("a recursion that needs two versions", "x: <3>, n: index in 0..2 -> r: <3>", """
        %r = func.call @self_undo(%x, %n) : ($x, index) -> $x""", """
        func.func private @self_undo(%x: $x, %n: index) -> $x {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> $x {
            %e = tensor.extract %t[%n] : $x
            %s = math.sin %e : f64
            %tried = tensor.insert %s into %t[%i] : $x
            %u = func.call @self_undo(%tried, %i) : ($x, index) -> $x
            %old = tensor.extract %t[%i] : $x
            %p = arith.mulf %old, %s : f64
            %v = tensor.insert %p into %u[%n] : $x
            scf.yield %v : $x
          }
          return %r : $x
        }"""),
    row("a recursion on the tail of a matrix", "x: <?4x2> -> r: f64", """
        %r = func.call @self_tail(%x) : ($x) -> f64""", """
        func.func private @self_tail(%x: $x) -> f64 {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %n = tensor.dim %x, %c0 : $x
          %first = tensor.extract %x[%c0, %c1] : $x
          %more = arith.cmpi ugt, %n, %c1 : index
          %r = scf.if %more -> f64 {
            %m = arith.subi %n, %c1 : index
            %tail = tensor.extract_slice %x[1, 0] [%m, 2] [1, 1] : $x to $x
            %rest = func.call @self_tail(%tail) : ($x) -> f64
            %next = tensor.extract %tail[%c0, %c0] : $x
            %p = math.fma %rest, %next, %first : f64
            scf.yield %p : f64
          } else {
            scf.yield %first : f64
          }
          return %r : f64
        }"""),
]

VIEWS = [
    *(row(f"a read through {name}", "x: <?4> -> r: <?4>", recurrence(WRITE, read))
      for name, read in [
          ("a strided slice", """
           %z = tensor.extract_slice %t[%odd] [%c2] [2] : $x to $x
           %e = tensor.extract %z[%odd] : $x"""),
          ("two reshapes and a slice", f"""{EXPAND}
           %column = tensor.extract_slice %z[0, %odd] [%c2, 1] [1, 1] : {MATRIX} to tensor<?x1xf64>
           %flat = tensor.collapse_shape %column [[0, 1]] : tensor<?x1xf64> into $x
           %one.element = tensor.extract_slice %flat[%odd] [1] [1] : $x to tensor<f64>
           %e = tensor.extract %one.element[] : tensor<f64>"""),
          ("a row of a reshape", f"""{EXPAND}
           %row = tensor.extract_slice %z[%odd, 0] [1, 2] [1, 1] : {MATRIX} to tensor<2xf64>
           %squares = arith.mulf %row, %row : tensor<2xf64>
           %e = tensor.extract %squares[%c1] : tensor<2xf64>"""),
          ("a transposition", """
           %z = tensor.expand_shape %t [[0, 1, 2]] output_shape [%c2, 1, 2]
               : $x into tensor<?x1x2xf64>
           %room = tensor.empty(%c2) : tensor<1x2x?xf64>
           %turned = linalg.transpose ins(%z : tensor<?x1x2xf64>) outs(%room : tensor<1x2x?xf64>)
               permutation = [1, 2, 0]
           %e = tensor.extract %turned[%c0, %c1, %odd] : tensor<1x2x?xf64>"""),
          ("a choice", f"""{IS_ODD}
           %z = arith.select %isOdd, %t, %x : $x
           %e = tensor.extract %z[%i] : $x"""),
          ("a branch", f"""{IS_ODD}
           %z, %at = scf.if %isOdd -> ($x, index) {{
             %all = math.cos %t : $x
             scf.yield %all, %c0 : $x, index
           }} else {{
             scf.yield %t, %i : $x, index
           }}
           %after = arith.addi %at, %c1 : index
           %e = tensor.extract %z[%after] : $x"""),
      ]),
    row("a write through a reshape", "x: <?4> -> r: <?4>", recurrence(f"""
        %w = tensor.insert %p into %z[%odd, %c1] : {MATRIX}
        %u = tensor.collapse_shape %w [[0, 1]] : {MATRIX} into $x""", f"""{EXPAND}
        %e = tensor.extract %t[%next] : $x""")),
    row("a write through a slice", "x: <?4> -> r: <?4>", recurrence("""
        %w = tensor.insert %p into %z[%i] : $x
        %v = tensor.insert %e into %w[%odd] : $x
        %u = tensor.insert_slice %v into %t[1] [%c3] [1] : $x into $x""", """
        %z = tensor.extract_slice %t[1] [%c3] [1] : $x to $x
        %e = tensor.extract %z[%c2] : $x""")),
]
# fmt: on

ROWS = TAPES + VIEWS
GRADIENTS = [gradient(each) for each in TAPES[:5]]
