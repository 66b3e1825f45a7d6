// Loops over a local buffer become kernels before they are differentiated.
// RUN: tensor-opt %s --tad-derive=mode=grad | FileCheck %s
// RUN: %expect %s

// CHECK-LABEL: func.func @main_grad
// CHECK-NOT: scf.for
// CHECK: linalg.generic
// CHECK-NOT: scf.for

// EXPECT: grad (arange(32.0)) == 2 * arange(32.0)
func.func @main(%x: tensor<32xf64>) -> f64 {
  %zero = arith.constant 0.0 : f64
  %squares = memref.alloca() : memref<32xf64>
  affine.for %i = 0 to 32 {
    %a = tensor.extract %x[%i] : tensor<32xf64>
    %square = arith.mulf %a, %a : f64
    affine.store %square, %squares[%i] : memref<32xf64>
  }
  %total = affine.for %i = 0 to 32 iter_args(%sum = %zero) -> f64 {
    %a = affine.load %squares[%i] : memref<32xf64>
    %next = arith.addf %sum, %a : f64
    affine.yield %next : f64
  }
  return %total : f64
}
