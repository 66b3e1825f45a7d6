"""Calls, branches and loops. Conditions and trip counts differ between the examples of a batch."""

from harness.rules.row import row, static_and_dynamic

# fmt: off
ROWS = [
    *static_and_dynamic("call", "x: <?3>, y: <?3>, n: i32 -> r: <?3>, m: i32", """
        %p, %k = func.call @self_step(%x, %y, %n) : ($x, $x, i32) -> ($x, i32)
        %r, %m = func.call @self_step(%p, %p, %k) : ($x, $x, i32) -> ($x, i32)""", """
        func.func private @self_step(%a: $x, %b: $x, %n: i32) -> ($x, i32) attributes {no_inline} {
          %s = math.sin %a : $x
          %p = arith.mulf %s, %b : $x
          %m = arith.addi %n, %n : i32
          return %p, %m : $x, i32
        }"""),
    *static_and_dynamic("if", "c: i1, x: <?3>, y: <?3> -> r: <?3>, s: <?3>", """
        %r, %s = scf.if %c -> ($x, $x) {
          %p = arith.mulf %x, %y : $x
          scf.yield %p, %x : $x, $x
        } else {
          %e = math.exp %y : $x
          scf.yield %y, %e : $x, $x
        }"""),
    row("if, on both sides", "x: f64 in 0.5..2, y: f64 -> r: f64", """
        %minus = arith.negf %x : f64
        %a = func.call @self_root(%x, %y) : (f64, f64) -> f64
        %r = func.call @self_root(%minus, %a) : (f64, f64) -> f64""", """
        func.func private @self_root(%x: f64, %y: f64) -> f64 {
          %zero = arith.constant 0.0 : f64
          %positive = arith.cmpf ogt, %x, %zero : f64
          %r = scf.if %positive -> f64 {
            %power = math.powf %x, %y : f64
            scf.yield %power : f64
          } else {
            %product = arith.mulf %x, %y : f64
            scf.yield %product : f64
          }
          return %r : f64
        }"""),
    row("if, guarding a read and an assertion", "i: index in 0..6, x: <3> -> r: f64", """
        %inside = arith.cmpi ult, %i, %c3 : index
        %r = scf.if %inside -> f64 {
          %fits = arith.cmpi ule, %i, %c2 : index
          cf.assert %fits, "out of range"
          %e = tensor.extract %x[%i] : $x
          %s = math.sin %e : f64
          scf.yield %s : f64
        } else {
          scf.yield %one : f64
        }"""),
    *(row(f"index_switch in {cases}", f"i: index in {cases}, x: <?3>, y: <?3> -> r: <?3>", """
        %r = scf.index_switch %i -> $r
        case 0 {
          %p = arith.mulf %x, %y : $x
          scf.yield %p : $r
        }
        case 2 {
          %s = math.sin %x : $x
          scf.yield %s : $r
        }
        default {
          scf.yield %y : $r
        }""") for cases in ["0..0", "2..2", "1..1", "0..3"]),
    row("if, with room of another size", "c: i1, x: <?2>, y: f64 -> r: <>", """
        %room = scf.if %c -> $x {
          %larger = tensor.empty(%c3) : $x
          scf.yield %larger : $x
        } else {
          scf.yield %x : $x
        }
        %filled = linalg.fill ins(%y : f64) outs(%room : $x) -> $x
        %r = linalg.reduce { arith.addf } ins(%filled : $x) outs(%zeros : $r) dimensions = [0]"""),
    row("execute_region", "x: <3>, y: <3> -> r: <3>", """
        %r = scf.execute_region -> $r {
          %s = math.sin %x : $x
          %p = arith.mulf %s, %y : $x
          scf.yield %p : $r
        }"""),
    *(row(f"for, to {end}", f"x: <?3>, y: <?3>, n: i32 in {end} -> r: <?3>, s: <?3>", """
        %start = arith.constant -1 : i32
        %step = arith.constant 2 : i32
        %r, %s = scf.for %i = %start to %n step %step
            iter_args(%a = %x, %b = %y) -> ($x, $x) : i32 {
          %p = math.fma %a, %y, %b : $x
          %t = math.tanh %p : $x
          scf.yield %t, %a : $x, $x
        }""") for end in ["2..8", "-3..-1"]),
    *static_and_dynamic("for, in place", "x: <?4>, y: f64 -> r: <?4>", """
        %n = tensor.dim %x, %c0 : $x
        %r = scf.for %i = %c1 to %n step %c1 iter_args(%a = %x) -> $x {
          %before = arith.subi %i, %c1 : index
          %p = tensor.extract %a[%before] : $x
          %q = tensor.extract %a[%i] : $x
          %e = math.fma %p, %q, %y : f64
          %next = tensor.insert %e into %a[%i] : $x
          scf.yield %next : $x
        }"""),
    row("for, counting in memory", "x: f64, n: index in 0..4 -> r: f64", """
        %cell = memref.alloca() : memref<f64>
        memref.store %one, %cell[] : memref<f64>
        scf.for %i = %c0 to %n step %c1 {
          %old = memref.load %cell[] : memref<f64>
          %new = arith.addf %old, %half : f64
          memref.store %new, %cell[] : memref<f64>
        }
        %count = memref.load %cell[] : memref<f64>
        %r = arith.mulf %count, %x : f64"""),
    row("for, in a triangle", "x: <4>, y: f64 -> r: f64", """
        %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%a = %y) -> f64 {
          %inner = scf.for %j = %c0 to %i step %c1 iter_args(%b = %a) -> f64 {
            %e = tensor.extract %x[%j] : $x
            %s = math.sin %b : f64
            %p = arith.mulf %s, %e : f64
            scf.yield %p : f64
          }
          scf.yield %inner : f64
        }"""),
    row("for, with a value that grows", "x: <?1> -> r: <?8>", """
        %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x) -> $x {
          %s = math.sin %a : $x
          %next = tensor.concat dim(0) %a, %s : ($x, $x) -> $x
          scf.yield %next : $x
        }"""),
    *static_and_dynamic("while",
        "t: f64 in 0.05..0.9, g: f64 in 1.5..2, x: <?3> -> r: <?3>, s: f64", """
        %r, %s = scf.while (%u = %t, %a = %x) : (f64, $x) -> ($x, f64) {
          %more = arith.cmpf olt, %u, %one : f64
          %next = arith.mulf %u, %g : f64
          scf.condition(%more) %a, %next : $x, f64
        } do {
        ^bb0(%b: $x, %v: f64):
          %sine = math.sin %b : $x
          %p = arith.mulf %sine, %x : $x
          scf.yield %v, %p : f64, $x
        }"""),
    row("while, on integers", "n: i32 in 0..99 -> r: i32, s: i32", """
        %step = arith.constant 1 : i32
        %r, %s = scf.while (%a = %n, %k = %step) : (i32, i32) -> (i32, i32) {
          %more = arith.cmpi sgt, %a, %step : i32
          scf.condition(%more) %a, %k : i32, i32
        } do {
        ^bb0(%b: i32, %count: i32):
          %less = arith.shrsi %b, %step : i32
          %next = arith.addi %count, %step : i32
          scf.yield %less, %next : i32, i32
        }"""),
    *static_and_dynamic("forall", "x: <?3x2>, o: <?3x4> -> r: <?3x4>", """
        %n = tensor.dim %x, %c0 : $x
        %r = scf.forall (%i) in (%n) shared_outs(%a = %o) -> $o {
          %p = tensor.extract_slice %x[%i, 0] [1, 2] [1, 1] : $x to tensor<2xf64>
          %q = tensor.extract_slice %a[%i, 1] [1, 2] [1, 1] : $o to tensor<2xf64>
          %e = arith.mulf %p, %q : tensor<2xf64>
          scf.forall.in_parallel {
            tensor.parallel_insert_slice %e into %a[%i, 1] [1, 2] [1, 1] : tensor<2xf64> into $o
          }
        }"""),
    row("parallel", "x: <2x3>, y: f64 -> r: f64, s: f64", """
        %r, %s = scf.parallel (%i, %j) = (%c0, %c0) to (%c2, %c3) step (%c1, %c2)
            init (%y, %one) -> (f64, f64) {
          %e = tensor.extract %x[%i, %j] : $x
          scf.reduce(%e, %e : f64, f64) {
          ^bb0(%a: f64, %b: f64):
            %sum = arith.addf %a, %b : f64
            scf.reduce.return %sum : f64
          }, {
          ^bb0(%a: f64, %b: f64):
            %product = arith.mulf %a, %b : f64
            scf.reduce.return %product : f64
          }
        }"""),
    row("affine.for", "x: <7>, y: f64, n: index in 3..7 -> r: f64", """
        %r = affine.for %i = 1 to %n step 2 iter_args(%a = %y) -> f64 {
          %e = tensor.extract %x[%i] : $x
          %next = math.fma %a, %e, %y : f64
          affine.yield %next : f64
        }"""),
    row("affine.for, with delinearize_index", "x: <2x3> -> r: f64", """
        %r = affine.for %i = 0 to 6 iter_args(%a = %one) -> f64 {
          %row, %column = affine.delinearize_index %i into (2, 3) : index, index
          %e = tensor.extract %x[%row, %column] : $x
          %next = arith.mulf %a, %e : f64
          affine.yield %next : f64
        }"""),
    row("affine.for off the path, inlined into a loop", "x: f64 -> r: f64", """
        %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x) -> f64 {
          %next = func.call @self_scale(%a, %i) : (f64, index) -> f64
          scf.yield %next : f64
        }""", """
        func.func private @self_scale(%x: f64, %n: index) -> f64 {
          %half = arith.constant 0.5 : f64
          %factor = affine.for %i = 0 to %n iter_args(%a = %half) -> f64 {
            %next = arith.addf %a, %half : f64
            affine.yield %next : f64
          }
          %y = arith.mulf %x, %factor : f64
          return %y : f64
        }"""),
    row("affine.if", "x: f64, n: index in 0..3 -> r: f64", """
        %r = affine.for %i = 0 to 4 iter_args(%a = %x) -> f64 {
          %next = affine.if affine_set<(i)[n] : (i - n - 1 >= 0)>(%i)[%n] -> f64 {
            %s = math.sin %a : f64
            affine.yield %s : f64
          } else {
            %p = arith.mulf %a, %x : f64
            affine.yield %p : f64
          }
          affine.yield %next : f64
        }"""),
    row("affine.parallel, nested", "x: <2x3> -> r: f64", """
        %r = affine.parallel (%i) = (0) to (2) reduce ("addf") -> f64 {
          %product = affine.parallel (%j) = (0) to (%i + 2) reduce ("mulf") -> f64 {
            %e = tensor.extract %x[%i, %j] : $x
            affine.yield %e : f64
          }
          affine.yield %product : f64
        }"""),
    row("affine.parallel", "x: <2x3> -> r: f64, s: f64", """
        %r, %s = affine.parallel (%i, %j) = (0, 0) to (2, 3) reduce ("addf", "mulf") -> (f64, f64) {
          %e = tensor.extract %x[%i, %j] : $x
          affine.yield %e, %e : f64, f64
        }"""),
]
