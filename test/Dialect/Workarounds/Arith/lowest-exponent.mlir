// The lowest `f8E8M0FNU`, 2^-127, is extended to 0.
//
// Workaround: extendF8E8M0
// Tested by: Lowering/LLVM/arithmetic.mlir

// RUN: mlir-opt %s --arith-expand=include-f8e8m0 --inline | FileCheck %s

// CHECK:      func @lowest
// CHECK-NEXT: arith.constant 0.000000e+00 : f32
func.func @lowest() -> f32 {
  %bits = arith.constant 0 : i8
  %x = arith.bitcast %bits : i8 to f8E8M0FNU
  %wide = call @extend(%x) : (f8E8M0FNU) -> f32
  return %wide : f32
}

func.func private @extend(%x: f8E8M0FNU) -> f32 {
  %wide = arith.extf %x : f8E8M0FNU to f32
  return %wide : f32
}
