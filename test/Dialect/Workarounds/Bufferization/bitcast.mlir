// A bitcast of a tensor is not bufferized.
//
// Workaround: expandTensorBitcast
// Tested by: Lowering/Reference/reference.mlir

// RUN: mlir-opt %s %bufferize --verify-diagnostics

func.func @as_floats(%x: tensor<2xi32>) -> tensor<2xf32> {
  // expected-error @below {{op was not bufferized}}
  %r = tensor.bitcast %x : tensor<2xi32> to tensor<2xf32>
  return %r : tensor<2xf32>
}
