// Merged integer ops keep overflow flags that no longer hold. Both results are poison for valid
// arguments: 10, and 2^32.
//
// Workaround: hasNoOverflowFlags
// Tested by: Dialect/Transforms/Chosen/unsound-scalars.mlir

// RUN: mlir-opt %s --canonicalize | FileCheck %s

// CHECK: arith.addi %arg0, %c-2_i8 overflow<nuw>
func.func @sum_keeps_nuw(%a: i8) -> i8 {
  %c3 = arith.constant 3 : i8
  %c5 = arith.constant 5 : i8
  %p = arith.subi %a, %c5 overflow<nuw> : i8
  %q = arith.addi %p, %c3 overflow<nuw> : i8
  return %q : i8
}

// CHECK: arith.trunci %arg0 overflow<nuw> : i64 to i8
func.func @truncation_keeps_nuw(%a: i64) -> i8 {
  %word = arith.trunci %a : i64 to i32
  %byte = arith.trunci %word overflow<nuw> : i32 to i8
  return %byte : i8
}
