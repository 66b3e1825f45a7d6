// RUN: %expect %s
// RUN: tensor-opt %s --tad-lift-control-flow | FileCheck %s --implicit-check-not=ub.poison \
// RUN:   --implicit-check-not=cf.br

// CHECK-LABEL: @power
// CHECK: scf.for
// EXPECT: value_and_grad (1.5, 3) == 5.0625, 13.5
// EXPECT: grad grad (1.5, 3) == 27
// EXPECT: value_and_grad (1.5, -2) == 1.5, 1
// EXPECT: grad vmap ([2.0, 3.0], [0, 2]) == [1, 27]
func.func @power(%x: f64, %n: i32) -> f64 {
  %c0 = arith.constant 0 : i32
  cf.br ^test(%c0, %x : i32, f64)
^test(%i: i32, %v: f64):
  %more = arith.cmpi slt, %i, %n : i32
  cf.cond_br %more, ^body, ^done
^body:
  %c1 = arith.constant 1 : i32
  %next = arith.mulf %v, %x : f64
  %j = arith.addi %i, %c1 : i32
  cf.br ^test(%j, %next : i32, f64)
^done:
  return %v : f64
}

// Fortran counts the trips down, beside the index. This is x Σ i, plus the last index.
// CHECK-LABEL: @counts_down
// CHECK: scf.for
// EXPECT: value_and_grad (2.0, 3) == 34, 12
// EXPECT: value_and_grad (2.0, 0) == 1, 0
func.func @counts_down(%x: f64, %n: i64) -> f64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c3 = arith.constant 3 : i64
  %zero = arith.constant 0.0 : f64
  cf.br ^test(%c1, %n, %zero : i64, i64, f64)
^test(%i: i64, %left: i64, %sum: f64):
  %over = arith.cmpi sle, %left, %c0 : i64
  cf.cond_br %over, ^done, ^body
^body:
  %weight = arith.sitofp %i : i64 to f64
  %next = math.fma %weight, %x, %sum : f64
  %j = arith.addi %c3, %i : i64
  %less = arith.subi %left, %c1 : i64
  cf.br ^test(%j, %less, %next : i64, i64, f64)
^done:
  %last = arith.sitofp %i : i64 to f64
  %y = arith.addf %sum, %last : f64
  return %y : f64
}

// CHECK-LABEL: @inclusive_with_a_step
// CHECK: scf.for
// EXPECT: grad (2.0, 5) == 32
// EXPECT: grad (2.0, 4) == 12
// EXPECT: grad (2.0, 0) == 1
func.func @inclusive_with_a_step(%x: f64, %n: i32) -> f64 {
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  cf.br ^test(%c1, %x : i32, f64)
^test(%i: i32, %v: f64):
  %more = arith.cmpi sge, %n, %i : i32
  cf.cond_br %more, ^body, ^done
^body:
  %next = arith.mulf %v, %x : f64
  %j = arith.addi %i, %c2 overflow<nsw> : i32
  cf.br ^test(%j, %next : i32, f64)
^done:
  return %v : f64
}

// The counter passes the bound by wrapping, so its trips are not what they seem.
// CHECK-LABEL: @wraps
// CHECK-NOT: scf.for
// CHECK: scf.while
// EXPECT: grad (2.0, 2000000000) == 11264
func.func @wraps(%x: f64, %n: i32) -> f64 {
  %c0 = arith.constant 0 : i32
  %step = arith.constant 1500000000 : i32
  cf.br ^test(%c0, %x : i32, f64)
^test(%i: i32, %v: f64):
  %more = arith.cmpi slt, %i, %n : i32
  cf.cond_br %more, ^body, ^done
^body:
  %next = arith.mulf %v, %x : f64
  %j = arith.addi %i, %step : i32
  cf.br ^test(%j, %next : i32, f64)
^done:
  return %v : f64
}

// The header computes a value that both the body and the exit use.
// CHECK-LABEL: @tests_a_float
// CHECK: scf.condition
// CHECK: do {
// CHECK: arith.addf
// EXPECT: value_and_grad (2.0) == 36, 60
func.func @tests_a_float(%x: f64) -> f64 {
  %limit = arith.constant 30.0 : f64
  cf.br ^test(%x : f64)
^test(%v: f64):
  %square = arith.mulf %v, %v : f64
  %enough = arith.cmpf ogt, %square, %limit : f64
  cf.cond_br %enough, ^done, ^body
^body:
  %next = arith.addf %square, %x : f64
  cf.br ^test(%next : f64)
^done:
  return %square : f64
}

// A return from inside a loop, with a tensor that only that path defines.
// EXPECT: grad ([1.0, 5.0, 2.0]) == [0, 10, 0]
// EXPECT: grad ([1.0, 2.0, 2.0]) == [1, 0, 0]
func.func @returns_early(%x: tensor<?xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %limit = arith.constant 3.0 : f64
  %n = tensor.dim %x, %c0 : tensor<?xf64>
  cf.br ^test(%c0 : index)
^test(%i: index):
  %more = arith.cmpi slt, %i, %n : index
  cf.cond_br %more, ^body, ^none
^body:
  %squares = arith.mulf %x, %x : tensor<?xf64>
  %element = tensor.extract %x[%i] : tensor<?xf64>
  %isLarge = arith.cmpf ogt, %element, %limit : f64
  %j = arith.addi %i, %c1 : index
  cf.cond_br %isLarge, ^found, ^test(%j : index)
^found:
  %square = tensor.extract %squares[%i] : tensor<?xf64>
  return %square : f64
^none:
  %first = tensor.extract %x[%c0] : tensor<?xf64>
  return %first : f64
}

// A switch that jumps into the middle of a loop.
// EXPECT: grad (2.0, -1) == 48
// EXPECT: grad (2.0, 7) == 24
// EXPECT: grad (2.0, 0) == 1
func.func @irreducible(%x: f64, %key: i32) -> f64 {
  %limit = arith.constant 10.0 : f64
  cf.switch %key : i32, [default: ^done(%x : f64), -1: ^double(%x : f64), 7: ^grow(%x : f64)]
^double(%v: f64):
  %twice = arith.addf %v, %v : f64
  cf.br ^grow(%twice : f64)
^grow(%w: f64):
  %grown = arith.mulf %w, %x : f64
  %small = arith.cmpf olt, %grown, %limit : f64
  cf.cond_br %small, ^double(%grown : f64), ^done(%grown : f64)
^done(%y: f64):
  return %y : f64
}
