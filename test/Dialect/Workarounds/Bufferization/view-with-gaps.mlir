// A slice with dynamic sizes is passed to a callee as if it were contiguous.
//
// Workaround: copyViewWithGaps
// Tested by: Lowering/Reference/slice-arguments.mlir

// RUN: mlir-opt %s %bufferize | FileCheck %s --implicit-check-not=memref.copy

// CHECK: memref.cast {{.*}} : memref<?x?xf64, strided<[4, 1]>> to memref<?x?xf64>
func.func private @read(tensor<?x?xf64> {bufferization.access = "read"})
func.func @corner(%x: tensor<4x4xf64>, %n: index) {
  %corner = tensor.extract_slice %x[0, 0] [%n, %n] [1, 1] : tensor<4x4xf64> to tensor<?x?xf64>
  call @read(%corner) : (tensor<?x?xf64>) -> ()
  return
}
