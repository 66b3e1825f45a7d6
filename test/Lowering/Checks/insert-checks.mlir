// The checks that are inserted, and where. `checks.mlir` runs them.

// RUN: tensor-opt %s --tad-insert-checks | FileCheck %s --implicit-check-not=cf.assert

!vector = tensor<?xf64>

// CHECK-LABEL: func.func @index
//       CHECK:   %[[SIZE:.*]] = tensor.dim %arg0
//       CHECK:   %[[FITS:.*]] = arith.cmpi ult, %arg1, %[[SIZE]]
//  CHECK-NEXT:   cf.assert %[[FITS]], "an index is out of range in dimension 0 of tensor<?xf64>"
//  CHECK-NEXT:   tensor.extract
func.func @index(%x: !vector, %i: index) -> f64 {
  %a = tensor.extract %x[%i] : !vector
  return %a : f64
}

// The second op relies on the first one's check.
// CHECK-LABEL: func.func @shapes
//       CHECK:   cf.assert %{{.*}}, "shapes disagree
//  CHECK-NEXT:   linalg.exp
//  CHECK-NEXT:   linalg.log
func.func @shapes(%x: !vector, %y: !vector) -> (!vector, !vector) {
  %a = linalg.exp ins(%x : !vector) outs(%y : !vector) -> !vector
  %b = linalg.log ins(%x : !vector) outs(%y : !vector) -> !vector
  return %a, %b : !vector, !vector
}

// CHECK-LABEL: func.func @division
//       CHECK:   cf.assert %{{.*}}, "an integer is divided by zero"
//       CHECK:   cf.assert %{{.*}}, "an integer division overflows"
//  CHECK-NEXT:   arith.divsi
func.func @division(%a: i32, %b: i32) -> i32 {
  %q = arith.divsi %a, %b : i32
  return %q : i32
}

// A tensor of the size of another needs no check.
// CHECK-LABEL: func.func @sizes
//       CHECK:   tensor.empty
//       CHECK:   cf.assert %{{.*}}, "the size of a tensor is negative"
//       CHECK:   cf.assert
//  CHECK-NEXT:   tensor.empty(%arg1)
//  CHECK-NEXT:   tensor.empty(%arg1)
func.func @sizes(%x: !vector, %n: index) -> (!vector, !vector, !vector) {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : !vector
  %like = tensor.empty(%size) : !vector
  %first = tensor.empty(%n) : !vector
  %second = tensor.empty(%n) : !vector
  return %like, %first, %second : !vector, !vector, !vector
}

// A check leaves a body with the branch around it, so that the kernel can run on threads.
// CHECK-LABEL: func.func @hoisted
//       CHECK:   scf.for
//       CHECK:     scf.if
//       CHECK:       cf.assert
//       CHECK:   linalg.map
func.func @hoisted(%table: !vector, %ids: tensor<5xindex>, %init: tensor<5xf64>) -> tensor<5xf64> {
  %c0 = arith.constant 0 : index
  %y = linalg.map ins(%ids : tensor<5xindex>) outs(%init : tensor<5xf64>) (%id: index, %out: f64) {
    %isValid = arith.cmpi sge, %id, %c0 : index
    %value = scf.if %isValid -> f64 {
      %a = tensor.extract %table[%id] : !vector
      scf.yield %a : f64
    } else {
      %zero = arith.constant 0.0 : f64
      scf.yield %zero : f64
    }
    linalg.yield %value : f64
  }
  return %y : tensor<5xf64>
}

// A counter that could wrap around after its last step is replaced by a count of the trips.
// CHECK-LABEL: func.func @wrapping
//       CHECK:   scf.for %{{.*}} step %c1
func.func @wrapping(%from: index, %to: index) -> index {
  %c7 = arith.constant 7 : index
  %last = scf.for %i = %from to %to step %c7 iter_args(%before = %from) -> index {
    scf.yield %i : index
  }
  return %last : index
}

// A divisor that is known to be positive needs no check.
// CHECK-LABEL: func.func @positive_divisor
//       CHECK:   arith.divsi
func.func @positive_divisor(%a: i32, %b: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  %positive = arith.maxsi %b, %c1 : i32
  %q = arith.divsi %a, %positive : i32
  return %q : i32
}
