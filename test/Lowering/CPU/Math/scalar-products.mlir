// In an innermost loop even one scalar product is first tried as a plain one.

// RUN: tensor-opt %s --tad-cpu-math | FileCheck %s
// RUN: %expect %s

// CHECK: scf.for
// CHECK-NEXT: %[[FAST:.*]] = arith.mulf
// CHECK-NEXT: arith.cmpf uno, %[[FAST]], %[[FAST]]
// CHECK: scf.if
// CHECK: arith.select
// EXPECT: (0.0, inf, 3) == 0
// EXPECT: (1.0, 2.0, 3) == 8
func.func @power(%x: f64, %y: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> f64 {
    %next = tad.chain_mul %a, %y : f64
    scf.yield %next : f64
  }
  return %r : f64
}
