// Derivatives are taken of the kernels, and the user's function keeps its loops.
// RUN: tensor-opt %s --tad-derive="function=squares" | FileCheck %s
// RUN: tensor-opt %s --tad-derive="function=squares mode=value_and_grad" --tad-to-linalg | FileCheck %s --check-prefix=UPSTREAM
// RUN: tensor-opt %s --tad-derive="function=scatter mode=vjp" --tad-to-loops | FileCheck %s --check-prefix=SCATTER
// RUN: tensor-opt %s --tad-derive="function=lookups sparse=0" | FileCheck %s --check-prefix=SPARSE

// UPSTREAM-NOT: tad.

!V = tensor<64xf64>
!Table = tensor<100000x32xf64>

// CHECK-LABEL: @squares(
// CHECK: scf.for
// CHECK-LABEL: @squares_grad(
// CHECK-NOT: scf.for
// CHECK: return
func.func @squares(%x: !V) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f64
  %r = scf.for %i = %c0 to %c64 step %c1 iter_args(%sum = %zero) -> f64 {
    %a = tensor.extract %x[%i] : !V
    %square = arith.mulf %a, %a : f64
    %next = arith.addf %sum, %square : f64
    scf.yield %next : f64
  }
  return %r : f64
}

// A scatter stays a loop. Its gradient only reads the cotangent, and is raised.
// SCATTER: func.func private @tad.kernel.map_64xf64
func.func @scatter(%x: !V, %ids: tensor<64xindex>, %bins: tensor<8xf64>) -> tensor<8xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %r = scf.for %i = %c0 to %c64 step %c1 iter_args(%t = %bins) -> tensor<8xf64> {
    %a = tensor.extract %x[%i] : !V
    %id = tensor.extract %ids[%i] : tensor<64xindex>
    %old = tensor.extract %t[%id] : tensor<8xf64>
    %new = arith.addf %old, %a : f64
    %u = tensor.insert %new into %t[%id] : tensor<8xf64>
    scf.yield %u : tensor<8xf64>
  }
  return %r : tensor<8xf64>
}

// SPARSE-LABEL: @lookups_grad(
// SPARSE-NOT: scf.for
// SPARSE: tad.sparse_rows {{.*}} at %arg1 : tensor<64x32xf64>
func.func @lookups(%table: !Table, %ids: tensor<64xindex>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f64
  %r = scf.for %i = %c0 to %c64 step %c1 iter_args(%total = %zero) -> f64 {
    %id = tensor.extract %ids[%i] : tensor<64xindex>
    %row = scf.for %j = %c0 to %c32 step %c1 iter_args(%sum = %total) -> f64 {
      %a = tensor.extract %table[%id, %j] : !Table
      %next = math.fma %a, %a, %sum : f64
      scf.yield %next : f64
    }
    scf.yield %row : f64
  }
  return %r : f64
}
