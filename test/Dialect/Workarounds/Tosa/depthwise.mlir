// The decomposition of a 1x1 depthwise kernel ignores `acc_type`, and pads with the wrong type.
//
// Workaround: canDecomposeDepthwise
// Tested by: Lowering/ToLinalg/Tosa/tosa-lowerings.mlir

// RUN: mlir-opt %s --tosa-optional-decompositions --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: tosa.mul {{.*}} -> tensor<1x1x1x1x1xf16>
func.func @halves(%x: tensor<1x1x1x1xf16>, %b: tensor<1xf16>) -> tensor<1x1x1x1xf16> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf16>} : () -> tensor<1xf16>
  %y = tosa.depthwise_conv2d %x, %x, %b, %zero, %zero {acc_type = f32,
      dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x1x1xf16>, tensor<1x1x1x1xf16>, tensor<1xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x1x1x1xf16>
  return %y : tensor<1x1x1x1xf16>
}

// -----

func.func @padded(%x: tensor<1x1x1x1xi8>, %b: tensor<1xi32>) -> tensor<1x1x2x1xi32> {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  // expected-error @below {{'tosa.pad' op expect input and output to have same element type}}
  %y = tosa.depthwise_conv2d %x, %x, %b, %zero, %zero {acc_type = i32,
      dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x1x1xi8>, tensor<1x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x2x1xi32>
  return %y : tensor<1x1x2x1xi32>
}
