// A rescale sign-extends an unsigned zero point, and loses a constant multiplier.
//
// Workaround: normalizeRescale
// Tested by: Lowering/ToLinalg/Tosa/tosa-lowerings.mlir

// RUN: mlir-opt %s %lower_tosa | FileCheck %s

// CHECK:      ^bb0(%{{.*}}: i8, %[[ZERO_POINT:.*]]: i8, %{{.*}}: i8):
// CHECK-NEXT:   arith.extsi %[[ZERO_POINT]] : i8 to i32
func.func @unsigned_zero_point(%x: tensor<2xi8>, %p: tensor<1xi8>) -> tensor<2xi8> {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %m = "tosa.const"() {values = dense<0x40000000> : tensor<1xi32>} : () -> tensor<1xi32>
  %shift = "tosa.const"() {values = dense<31> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.rescale %x, %m, %shift, %p, %zero {scale32 = true, rounding_mode = SINGLE_ROUND,
      per_channel = false, input_unsigned = true, output_unsigned = false}
      : (tensor<2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  return %y : tensor<2xi8>
}

// CHECK: arith.constant dense<> : tensor<0xi32>
func.func @run_time_shift(%x: tensor<2xi8>, %shift: tensor<1xi8>) -> tensor<2xi8> {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %m = "tosa.const"() {values = dense<0x40000000> : tensor<1xi32>} : () -> tensor<1xi32>
  %y = tosa.rescale %x, %m, %shift, %zero, %zero {scale32 = true, rounding_mode = SINGLE_ROUND,
      per_channel = false, input_unsigned = false, output_unsigned = false}
      : (tensor<2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  return %y : tensor<2xi8>
}
