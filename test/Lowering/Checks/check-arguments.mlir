// RUN: tensor-opt %s --split-input-file --tad-check-arguments | FileCheck %s --implicit-check-not=cf.assert

!vector = tensor<?xf64>

// The gradient of the sum does not add, so the sizes are compared before it is taken.
// CHECK-LABEL: func.func @gradient
//       CHECK:   cf.assert %{{.*}}, "shapes disagree: dimension 0 of operand 1 differs from dimension 0 of operand 0"
//  CHECK-NEXT:   arith.addf
func.func @gradient(%x: !vector, %y: !vector, %i: index) -> !vector {
  %w = tad.watch %x level 1 : !vector
  %sum = arith.addf %w, %y : !vector
  %a = tensor.extract %sum[%i] : !vector
  %g = tad.backward %a wrt %w level 1 : f64 -> !vector
  return %g : !vector
}

// -----

// Without levels the op stays, and `--tad-insert-checks` checks it.
// CHECK-LABEL: func.func @plain
//  CHECK-NEXT:   arith.addf
func.func @plain(%x: tensor<?xf64>, %y: tensor<?xf64>) -> tensor<?xf64> {
  %sum = arith.addf %x, %y : tensor<?xf64>
  return %sum : tensor<?xf64>
}
