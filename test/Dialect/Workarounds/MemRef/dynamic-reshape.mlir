// `--convert-to-llvm` leaves a reshape to dynamic sizes behind.
//
// Workaround: gatherDynamicReshape
// Tested by: Lowering/ToLinalg/upstream-limits.mlir

// RUN: mlir-opt %s %bufferize --expand-strided-metadata --convert-to-llvm | FileCheck %s

// CHECK: memref.reshape
func.func @reshape(%x: tensor<?xf64>, %shape: tensor<2xindex>) -> tensor<?x?xf64> {
  %y = tensor.reshape %x(%shape) : (tensor<?xf64>, tensor<2xindex>) -> tensor<?x?xf64>
  return %y : tensor<?x?xf64>
}
