// A condition of rank 1 is read with no indices.
//
// Workaround: reshapeTosaConditions
// Tested by: Lowering/ToLinalg/Tosa/tosa-lowerings.mlir

// RUN: mlir-opt %s %lower_tosa --verify-diagnostics

func.func @choose(%a: tensor<f32>, %b: tensor<f32>, %flag: tensor<1xi1>) -> tensor<f32> {
  // expected-error @below {{incorrect number of indices for extract_element}}
  %y = tosa.cond_if %flag : tensor<1xi1> -> tensor<f32> {
    tosa.yield %a : tensor<f32>
  } else {
    tosa.yield %b : tensor<f32>
  }
  return %y : tensor<f32>
}
