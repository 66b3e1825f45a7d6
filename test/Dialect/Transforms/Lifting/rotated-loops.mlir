// A loop that tests a counter at its end, as LLVM leaves each, is counted. Each
// function gives x to the number of its trips.

// RUN: %expect %s
// RUN: tensor-opt %s --tad-lift-control-flow | FileCheck %s

// CHECK-LABEL: @up
// CHECK: scf.for
// EXPECT: value_and_grad (2.0, 0, 3) == 8, 12
// EXPECT: value_and_grad (2.0, 4, 5) == 2, 1
// EXPECT: grad vmap ([2.0, 2.0], [0, 1], [3, 2]) == [12, 1]
func.func @up(%x: f64, %first: i64, %bound: i64) -> f64 {
  %one = arith.constant 1.0 : f64
  %step = arith.constant 1 : i64
  cf.br ^loop(%first, %one : i64, f64)
^loop(%i: i64, %power: f64):
  %higher = arith.mulf %power, %x : f64
  %next = arith.addi %i, %step : i64
  %more = arith.cmpi ne, %next, %bound : i64
  cf.cond_br %more, ^loop(%next, %higher : i64, f64), ^exit
^exit:
  // The value at the start of the last trip, which no trip hands on.
  %y = arith.mulf %power, %x : f64
  return %y : f64
}

// CHECK-LABEL: @down_by_four
// CHECK: scf.for
// EXPECT: value_and_grad (2.0, 12, 0) == 8, 12
func.func @down_by_four(%x: f64, %first: i32, %bound: i32) -> f64 {
  %one = arith.constant 1.0 : f64
  %step = arith.constant -4 : i32
  cf.br ^loop(%first, %one : i32, f64)
^loop(%i: i32, %power: f64):
  %higher = arith.mulf %power, %x : f64
  %next = arith.addi %i, %step : i32
  %more = arith.cmpi ne, %next, %bound : i32
  cf.cond_br %more, ^loop(%next, %higher : i32, f64), ^exit
^exit:
  return %higher : f64
}

// CHECK-LABEL: @before_the_step
// CHECK: scf.for
// EXPECT: value_and_grad (2.0, 0, 2) == 8, 12
// EXPECT: value_and_grad (2.0, 5, -2) == 2, 1
func.func @before_the_step(%x: f64, %first: i32, %bound: i32) -> f64 {
  %one = arith.constant 1.0 : f64
  %step = arith.constant 1 : i32
  cf.br ^loop(%first, %one : i32, f64)
^loop(%i: i32, %power: f64):
  %higher = arith.mulf %power, %x : f64
  %next = arith.addi %i, %step : i32
  %more = arith.cmpi slt, %i, %bound : i32
  cf.cond_br %more, ^loop(%next, %higher : i32, f64), ^exit
^exit:
  return %higher : f64
}

// CHECK-LABEL: @unsigned_down
// CHECK: scf.for
// EXPECT: value_and_grad (2.0, -126, 127) == 8, 12
// EXPECT: value_and_grad (2.0, 1, 9) == 2, 1
func.func @unsigned_down(%x: f64, %first: i8, %bound: i8) -> f64 {
  %one = arith.constant 1.0 : f64
  %step = arith.constant -1 : i8
  cf.br ^loop(%first, %one : i8, f64)
^loop(%i: i8, %power: f64):
  %higher = arith.mulf %power, %x : f64
  %next = arith.addi %i, %step : i8
  %more = arith.cmpi ugt, %next, %bound : i8
  cf.cond_br %more, ^loop(%next, %higher : i8, f64), ^exit
^exit:
  return %higher : f64
}

// CHECK-LABEL: @wraps
// CHECK: scf.for
// EXPECT: value_and_grad (2.0, 124, -126) == 8, 12
func.func @wraps(%x: f64, %first: i8, %bound: i8) -> f64 {
  %one = arith.constant 1.0 : f64
  %step = arith.constant 2 : i8
  cf.br ^loop(%first, %one : i8, f64)
^loop(%i: i8, %power: f64):
  %higher = arith.mulf %power, %x : f64
  %next = arith.addi %i, %step : i8
  %more = arith.cmpi ne, %next, %bound : i8
  cf.cond_br %more, ^loop(%next, %higher : i8, f64), ^exit
^exit:
  return %higher : f64
}

// CHECK-LABEL: @may_jump_over
// CHECK: scf.while
// EXPECT: value_and_grad (2.0, 0, 9) == 8, 12
func.func @may_jump_over(%x: f64, %first: i8, %bound: i8) -> f64 {
  %one = arith.constant 1.0 : f64
  %step = arith.constant 3 : i8
  cf.br ^loop(%first, %one : i8, f64)
^loop(%i: i8, %power: f64):
  %higher = arith.mulf %power, %x : f64
  %next = arith.addi %i, %step : i8
  %more = arith.cmpi ne, %next, %bound : i8
  cf.cond_br %more, ^loop(%next, %higher : i8, f64), ^exit
^exit:
  return %higher : f64
}
