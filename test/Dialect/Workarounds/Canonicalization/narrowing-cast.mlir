// A cast of an index to a narrow type and back is dropped.
//
// Workaround: castsThroughWideType
// Fixed in: 23
// Tested by: Dialect/Transforms/Chosen/unsound-scalars.mlir

// REQUIRES: mlir22
// RUN: mlir-opt %s --canonicalize | FileCheck %s

// CHECK: return %arg0
func.func @low_byte(%i: index) -> index {
  %byte = arith.index_castui %i : index to i8
  %low = arith.index_castui %byte : i8 to index
  return %low : index
}
