// Unsigned integers and booleans are taken for signed, or refused.
//
// Workaround: convertTosaToSignless
// Tested by: Lowering/ToLinalg/Tosa/tosa-unsigned.mlir

// RUN: mlir-opt %s %lower_tosa --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: arith.extsi %{{.*}} : i8 to i32
func.func @widen(%a: tensor<2xui8>) -> tensor<2xi32> {
  %y = tosa.cast %a : (tensor<2xui8>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}

// CHECK: arith.maxsi %{{.*}} : i1
func.func @bools(%a: tensor<2xi1>, %b: tensor<2xi1>) -> tensor<2xi1> {
  %y = tosa.maximum %a, %b : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
  return %y : tensor<2xi1>
}

// -----

func.func @greater(%a: tensor<2xui8>, %b: tensor<2xui8>) -> tensor<2xi1> {
  // expected-error @below {{failed to legalize operation 'tosa.greater'}}
  %y = tosa.greater %a, %b : (tensor<2xui8>, tensor<2xui8>) -> tensor<2xi1>
  return %y : tensor<2xi1>
}
