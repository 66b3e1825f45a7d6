// RUN: tensor-opt %s --tad-fold-negation=signed-zeros | FileCheck %s --implicit-check-not=negf

// CHECK-LABEL: @exact(
// CHECK: arith.subf %arg1,
func.func @exact(%x: f64, %y: f64) -> f64 {
  %n = arith.negf %x : f64
  %p = arith.mulf %n, %y : f64
  %r = arith.addf %p, %y : f64
  return %r : f64
}

// -(x - x) is -0, and x - x is 0.
// CHECK-LABEL: @difference(
// CHECK: arith.subf %arg0, %arg1
// CHECK: arith.negf
func.func @difference(%x: f64, %y: f64) -> f64 {
  %d = arith.subf %x, %y : f64
  %r = arith.negf %d : f64
  return %r : f64
}

// CHECK-LABEL: @sum(
// CHECK: arith.negf %arg0
// CHECK: linalg.reduce
// CHECK: arith.negf
func.func @sum(%x: tensor<4xf64>) -> tensor<f64> {
  %n = arith.negf %x : tensor<4xf64>
  %zero = arith.constant dense<0.0> : tensor<f64>
  %s = linalg.reduce {arith.addf} ins(%n : tensor<4xf64>) outs(%zero : tensor<f64>) dimensions = [0]
  %r = arith.negf %s : tensor<f64>
  return %r : tensor<f64>
}
