// Some folds of TOSA change values.
//
// Workaround: foldTosaIfSound
// Tested by: Lowering/ToLinalg/Tosa/tosa-folds.mlir

// RUN: mlir-opt %s --canonicalize | FileCheck %s

// Infinity times 0 is NaN.
// CHECK:      func @times_zero
// CHECK-NEXT: %[[ZERO:.*]] = "tosa.const"() <{values = dense<0.000000e+00>
// CHECK-NEXT: return %[[ZERO]]
func.func @times_zero(%x: tensor<2xf32>) -> tensor<2xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.mul %x, %zero, %shift : (tensor<2xf32>, tensor<2xf32>, tensor<1xi8>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK: dense<-1.000000e+00>
func.func @true_as_float() -> tensor<1xf32> {
  %true = "tosa.const"() {values = dense<true> : tensor<1xi1>} : () -> tensor<1xi1>
  %y = tosa.cast %true : (tensor<1xi1>) -> tensor<1xf32>
  return %y : tensor<1xf32>
}

// CHECK: dense<16> : tensor<1xi32>
func.func @widening_product() -> tensor<1xi32> {
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %k = "tosa.const"() {values = dense<100> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.mul %k, %k, %shift : (tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1xi32>
  return %y : tensor<1xi32>
}
