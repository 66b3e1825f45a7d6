// RUN: tensor-opt %s --canonicalize --cse | FileCheck %s

// CHECK-LABEL: func @chain_mul_by_constants
// CHECK-SAME:  (%[[X:.*]]: tensor<2xf64>)
// CHECK-DAG:   %[[ZERO:.*]] = arith.constant dense<0.0
// CHECK-DAG:   %[[TWO:.*]] = arith.constant dense<2.0
// CHECK:       %[[TWICE:.*]] = arith.mulf %[[X]], %[[TWO]]
// CHECK:       return %[[ZERO]], %[[X]], %[[TWICE]]
func.func @chain_mul_by_constants(%x: tensor<2xf64>) -> (tensor<2xf64>, tensor<2xf64>, tensor<2xf64>) {
  %zero = arith.constant dense<0.0> : tensor<2xf64>
  %one = arith.constant dense<1.0> : tensor<2xf64>
  %two = arith.constant dense<2.0> : tensor<2xf64>
  %a = tad.chain_mul %zero, %x : tensor<2xf64>
  %b = tad.chain_mul %x, %one : tensor<2xf64>
  %c = tad.chain_mul %two, %x : tensor<2xf64>
  return %a, %b, %c : tensor<2xf64>, tensor<2xf64>, tensor<2xf64>
}

// A zero may meet the infinity, and a check must see what meets the zero.
// CHECK-LABEL: func @chain_mul_stays
// CHECK-COUNT-2: tad.chain_mul
func.func @chain_mul_stays(%x: f64) -> (f64, f64) {
  %zero = arith.constant 0.0 : f64
  %infinity = arith.constant 0x7FF0000000000000 : f64
  %a = tad.chain_mul %x, %infinity : f64
  %b = tad.chain_mul %x, %zero check : f64
  return %a, %b : f64, f64
}

// CHECK-LABEL: func @detach
// CHECK-SAME:  (%[[X:.*]]: f64, %[[N:.*]]: i32)
// CHECK-NEXT:  %[[ONE:.*]] = arith.constant 1.0
// CHECK-NEXT:  %[[ALL:.*]] = tad.detach %[[X]] : f64
// CHECK-NEXT:  %[[FIRST:.*]] = tad.detach %[[X]] level 1
// CHECK-NEXT:  %[[BOTH:.*]] = tad.detach %[[FIRST]] level 2
// CHECK-NEXT:  return %[[ONE]], %[[N]], %[[ALL]], %[[BOTH]]
func.func @detach(%x: f64, %n: i32) -> (f64, i32, f64, f64) {
  %one = arith.constant 1.0 : f64
  %constant = tad.detach %one : f64
  %integer = tad.detach %n : i32
  %all = tad.detach %x : f64
  %again = tad.detach %all level 1 : f64
  %first = tad.detach %x level 1 : f64
  %both = tad.detach %first level 2 : f64
  return %constant, %integer, %again, %both : f64, i32, f64, f64
}

// CHECK-LABEL:   func @entries_are_not_merged
// CHECK-COUNT-2: tad.watch
func.func @entries_are_not_merged(%x: f64) -> (f64, f64) {
  %a = tad.watch %x level 1 : f64
  %b = tad.watch %x level 1 : f64
  return %a, %b : f64, f64
}
