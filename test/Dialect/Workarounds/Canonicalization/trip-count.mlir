// A loop is erased if the distance between its bounds overflows.
//
// Workaround: hasRightTripCount
// Tested by: Dialect/Transforms/Chosen/unsound-control-flow.mlir

// RUN: mlir-opt %s --canonicalize | FileCheck %s

// CHECK: return %arg0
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
