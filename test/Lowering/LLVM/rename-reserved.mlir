// RUN: tensor-opt %s --tad-rename-reserved | FileCheck %s

// CHECK: memref.global "private" @defined_free
memref.global "private" @free : memref<f32> = dense<0.0>

// CHECK: func.func @defined_expf(
func.func @expf(%x: f32) -> f32 {
  // CHECK-NEXT: memref.get_global @defined_free
  %global = memref.get_global @free : memref<f32>
  %y = memref.load %global[] : memref<f32>
  return %y : f32
}

// A declaration is the library's function.
// CHECK: func.func private @cosf(
func.func private @cosf(f32) -> f32

// CHECK: func.func @main(
func.func @main(%x: f32) -> f32 {
  // CHECK-NEXT: call @defined_expf(
  %y = call @expf(%x) : (f32) -> f32
  // CHECK-NEXT: call @cosf(
  %z = call @cosf(%y) : (f32) -> f32
  return %z : f32
}
