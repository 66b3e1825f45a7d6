// Affine maps that divide are simplified wrongly. This quotient is 3 for 17 and 5.
//
// Workaround: composesNoDivision
// Tested by: Dialect/Transforms/Chosen/unsound-affine.mlir

// RUN: mlir-opt %s --canonicalize | FileCheck %s

// CHECK:      %[[ZERO:.*]] = arith.constant 0 : index
// CHECK-NEXT: return %[[ZERO]]
func.func @rounded_down(%a: index, %s: index) -> index {
  %q = affine.apply affine_map<()[a, s] -> ((a - a mod s) floordiv s)>()[%a, %s]
  return %q : index
}
