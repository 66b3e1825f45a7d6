// The rounding mode of `arith.addf` and its like has no effect. Rounded upwards, 2^24 + 1 is
// 16777218 in `f32`. In MLIR 22 these ops have no rounding mode.
//
// Workaround: refuseRoundedArithmetic

// REQUIRES: mlir23
// RUN: split-file %s %t
// RUN: mlir-opt %t/stock.mlir --convert-to-llvm | mlir-runner --entry-point-result=i32 | FileCheck %s
// RUN: tensor-opt %t/refused.mlir --tad-to-llvm --verify-diagnostics --split-input-file
// RUN: tensor-opt %t/negated.mlir --tad-autodiff --tad-to-linalg | FileCheck %s --check-prefix=KEPT
// RUN: %expect %t/nearest.mlir

//--- stock.mlir
func.func @upward(%x: f32, %y: f32) -> i32 {
  %sum = arith.addf %x, %y upward : f32
  %r = arith.fptosi %sum : f32 to i32
  return %r : i32
}

// CHECK: 16777216
func.func @main() -> i32 {
  %x = arith.constant 16777216.0 : f32
  %one = arith.constant 1.0 : f32
  %r = call @upward(%x, %one) : (f32, f32) -> i32
  return %r : i32
}

//--- refused.mlir
func.func @sum(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{'arith.addf' op has the rounding mode 'upward', and the CPU back end rounds arithmetic only to the nearest}}
  %sum = arith.addf %x, %y upward : tensor<4xf32>
  return %sum : tensor<4xf32>
}

// -----

func.func @fused(%x: f64) -> f64 {
  // expected-error @below {{'math.fma' op has the rounding mode 'toward_zero'}}
  %r = math.fma %x, %x, %x toward_zero : f64
  return %r : f64
}

//--- negated.mlir
// Another compiler gets the mode, and no sign moves through it.
// KEPT:      arith.negf
// KEPT-NEXT: arith.mulf {{.*}} downward
// KEPT-NEXT: arith.negf
func.func @negated(%x: f64, %y: f64) -> f64 {
  %minus = arith.negf %x : f64
  %product = arith.mulf %minus, %y downward : f64
  %r = arith.negf %product : f64
  return %r : f64
}

//--- nearest.mlir
// EXPECT: value_and_grad (3.0) == 9, 6
func.func @square(%x: f64) -> f64 {
  %r = arith.mulf %x, %x to_nearest_even : f64
  return %r : f64
}
