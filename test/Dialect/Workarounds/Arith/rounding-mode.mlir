// The rounding mode of `arith.truncf` has no effect. Rounded upwards, 2^24 + 1 is 16777218 in
// `f32`.
//
// Workaround: expandRoundingMode
// Tested by: Lowering/ToLinalg/rounding.mlir

// RUN: mlir-opt %s --convert-to-llvm | mlir-runner --entry-point-result=i32 | FileCheck %s

func.func @upward(%x: f64) -> i32 {
  %y = arith.truncf %x upward : f64 to f32
  %r = arith.fptosi %y : f32 to i32
  return %r : i32
}

// CHECK: 16777216
func.func @main() -> i32 {
  %x = arith.constant 16777217.0 : f64
  %r = call @upward(%x) : (f64) -> i32
  return %r : i32
}
