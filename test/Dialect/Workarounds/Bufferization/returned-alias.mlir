// Deallocation makes a function return a copy of a buffer that it was passed.
//
// Workaround: liftWhatDeallocationMishandles

// RUN: mlir-opt %s --split-input-file --verify-diagnostics --ownership-based-buffer-deallocation | FileCheck %s
// RUN: tensor-opt %s --tad-lift-aliases | FileCheck %s --check-prefix=LIFTED
// RUN: %expect %s

// CHECK-LABEL: func.func private @same
// CHECK: bufferization.clone
func.func private @same(%a: memref<f64>) -> memref<f64> {
  return %a : memref<f64>
}

// LIFTED-LABEL: func.func @stored_through_a_result
// LIFTED-NOT: memref
// EXPECT: (2.0, 3.0) == [3]
func.func @stored_through_a_result(%x: f64, %y: f64) -> tensor<1xf64> {
  %a = memref.alloca() : memref<f64>
  memref.store %x, %a[] : memref<f64>
  %b = call @same(%a) : (memref<f64>) -> memref<f64>
  memref.store %y, %b[] : memref<f64>
  %held = memref.load %a[] : memref<f64>
  %t = tensor.from_elements %held : tensor<1xf64>
  return %t : tensor<1xf64>
}

// -----

// EXPECT: (2.0) == [4]
func.func @atomic(%x: f64) -> tensor<1xf64> {
  %a = memref.alloca() : memref<f64>
  memref.store %x, %a[] : memref<f64>
  // expected-error @below {{need to implement the RegionBranchOpInterface}}
  %old = memref.generic_atomic_rmw %a[] : memref<f64> {
  ^bb0(%value: f64):
    %square = arith.mulf %value, %value : f64
    memref.atomic_yield %square : f64
  }
  %held = memref.load %a[] : memref<f64>
  %t = tensor.from_elements %held : tensor<1xf64>
  return %t : tensor<1xf64>
}
