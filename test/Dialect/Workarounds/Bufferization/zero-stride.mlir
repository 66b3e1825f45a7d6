// A slice with a stride of 0 is written in place. That changes all three elements.
//
// Workaround: copyZeroStrideSlice
// Tested by: Lowering/Reference/zero-strides.mlir

// RUN: mlir-opt %s %bufferize | FileCheck %s

// CHECK: memref.store {{.*}} : memref<3xf64, strided<[0]>>
func.func @one_element(%x: tensor<3xf64>, %v: f64, %i: index) -> tensor<3xf64> {
  %repeated = tensor.extract_slice %x[0] [3] [0] : tensor<3xf64> to tensor<3xf64>
  %y = tensor.insert %v into %repeated[%i] : tensor<3xf64>
  return %y : tensor<3xf64>
}
