// CSE merges pads whose bodies read memory.
//
// Workaround: expandPadWithEffects
// Tested by: Dialect/Transforms/Chosen/unsound-tensors.mlir

// RUN: mlir-opt %s --cse | FileCheck %s

// CHECK: return %[[PAD:.*]], %[[PAD]] :
func.func @two_pads(%cell: memref<f64>, %new: f64, %x: tensor<1xf64>) -> (tensor<2xf64>, tensor<2xf64>) {
  %before = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    %held = memref.load %cell[] : memref<f64>
    tensor.yield %held : f64
  } : tensor<1xf64> to tensor<2xf64>
  memref.store %new, %cell[] : memref<f64>
  %after = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    %held = memref.load %cell[] : memref<f64>
    tensor.yield %held : f64
  } : tensor<1xf64> to tensor<2xf64>
  return %before, %after : tensor<2xf64>, tensor<2xf64>
}
