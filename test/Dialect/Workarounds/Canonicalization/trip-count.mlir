// A loop is erased if the distance between its bounds overflows.
//
// Workaround: hasRightTripCount
// Tested by: Dialect/Transforms/Chosen/unsound-control-flow.mlir

// RUN: mlir-opt %s --canonicalize | FileCheck %s %check_release

// CHECK: func @large_unsigned_span
// CHECK-NEXT: return %arg0
func.func @large_unsigned_span(%x: f64, %low: i8) -> f64 {
  %c1 = arith.constant 1 : i8
  %c200 = arith.constant 200 : i8
  %high = arith.addi %low, %c200 overflow<nuw> : i8
  %r = scf.for unsigned %i = %low to %high step %c1 iter_args(%sum = %x) -> f64 : i8 {
    %next = arith.addf %sum, %x : f64
    scf.yield %next : f64
  }
  return %r : f64
}

// MLIR 23 has fixed this case, in which both bounds are constants.
// CHECK: func @four_trips
// MLIR22-NEXT: return %arg0
// MLIR23: scf.for
func.func @four_trips(%x: f64) -> f64 {
  %low = arith.constant -100 : i8
  %high = arith.constant 100 : i8
  %step = arith.constant 50 : i8
  %r = scf.for %i = %low to %high step %step iter_args(%sum = %x) -> f64 : i8 {
    %next = arith.addf %sum, %x : f64
    scf.yield %next : f64
  }
  return %r : f64
}
