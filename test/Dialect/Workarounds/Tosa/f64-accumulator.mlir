// `acc_type` cannot be `f64`, and with `f32` an op on `f64` is lowered to invalid IR.
//
// Workaround: accumulateInF64
// Tested by: Lowering/ToLinalg/Tosa/tosa-lowerings.mlir

// RUN: mlir-opt %s %lower_tosa --verify-diagnostics --split-input-file

func.func @mean(%x: tensor<1x1x2x1xf64>) -> tensor<1x1x1x1xf64> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf64>} : () -> tensor<1xf64>
  // expected-error @below {{type of yield operand 1 ('f32') doesn't match}}
  %y = tosa.avg_pool2d %x, %zero, %zero {acc_type = f32, kernel = array<i64: 1, 2>,
      pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x2x1xf64>, tensor<1xf64>, tensor<1xf64>) -> tensor<1x1x1x1xf64>
  return %y : tensor<1x1x1x1xf64>
}

// -----

func.func @mean(%x: tensor<1x1x2x1xf64>) -> tensor<1x1x1x1xf64> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf64>} : () -> tensor<1xf64>
  // expected-error @below {{attribute 'acc_type' failed to satisfy constraint}}
  %y = tosa.avg_pool2d %x, %zero, %zero {acc_type = f64, kernel = array<i64: 1, 2>,
      pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x2x1xf64>, tensor<1xf64>, tensor<1xf64>) -> tensor<1x1x1x1xf64>
  return %y : tensor<1x1x1x1xf64>
}
