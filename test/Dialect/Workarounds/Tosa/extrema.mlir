// Maxima start from the lowest finite float, which beats -inf.
//
// Workaround: populateTosaExtremaPatterns
// Tested by: Lowering/ToLinalg/Tosa/tosa-extrema.mlir

// RUN: mlir-opt %s %lower_tosa | FileCheck %s

// CHECK-LABEL: func @largest
// CHECK:       arith.constant -6.550400e+04 : f16
func.func @largest(%x: tensor<2xf16>) -> tensor<1xf16> {
  %y = tosa.reduce_max %x {axis = 0 : i32} : (tensor<2xf16>) -> tensor<1xf16>
  return %y : tensor<1xf16>
}

// CHECK-LABEL: func @position
// CHECK:       arith.constant -6.550400e+04 : f16
func.func @position(%x: tensor<2xf16>) -> tensor<i32> {
  %y = tosa.argmax %x {axis = 0 : i32} : (tensor<2xf16>) -> tensor<i32>
  return %y : tensor<i32>
}

// CHECK-LABEL: func @pool
// CHECK:       arith.constant -6.550400e+04 : f16
func.func @pool(%x: tensor<1x1x2x1xf16>) -> tensor<1x1x1x1xf16> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>}
      : (tensor<1x1x2x1xf16>) -> tensor<1x1x1x1xf16>
  return %y : tensor<1x1x1x1xf16>
}
