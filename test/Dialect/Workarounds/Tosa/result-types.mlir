// A result type with other static sizes than the operands imply fails to lower.
//
// Workaround: inferTosaResultTypes
// Tested by: Lowering/ToLinalg/Tosa/tosa-lowerings.mlir

// RUN: mlir-opt %s %lower_tosa --verify-diagnostics

func.func @sum(%x: tensor<1x2xf32>) -> tensor<?x?xf32> {
  // expected-error @below {{'tensor.expand_shape' op expected number of static shape dims}}
  %y = tosa.reduce_sum %x {axis = 1 : i32} : (tensor<1x2xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
