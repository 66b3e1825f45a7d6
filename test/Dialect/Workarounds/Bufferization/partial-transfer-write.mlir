// A `transfer_write` at the origin loses the elements that it does not write.
//
// Workaround: copyPartlyWrittenBase
// Tested by: Lowering/Reference/vectors-on-tensors.mlir

// RUN: mlir-opt %s %bufferize | FileCheck %s --implicit-check-not=memref.copy

// CHECK:      %[[NEW:.*]] = memref.alloc()
// CHECK-NEXT: vector.transfer_write %arg0, %[[NEW]][
func.func @first_row(%v: vector<2xf64>, %old: tensor<2x2xf64> {bufferization.writable = false}) -> tensor<2x2xf64> {
  %c0 = arith.constant 0 : index
  %r = vector.transfer_write %v, %old[%c0, %c0] : vector<2xf64>, tensor<2x2xf64>
  return %r : tensor<2x2xf64>
}
