// A size is composed with a map that divides, and simplified wrongly. The padding is lost.
//
// Workaround: expandDivisionInSizes
// Tested by: Dialect/Transforms/Chosen/unsound-affine.mlir

// RUN: mlir-opt %s --resolve-ranked-shaped-type-result-dims | FileCheck %s

// CHECK:      %[[TWO:.*]] = arith.constant 2 : index
// CHECK-NEXT: return %[[TWO]]
func.func @padded_size(%x: tensor<2xf64>, %zero: f64, %a: index, %s: index) -> index {
  %c0 = arith.constant 0 : index
  %q = affine.apply affine_map<()[a, s] -> ((a - a mod s) floordiv s)>()[%a, %s]
  %padded = tensor.pad %x low[%q] high[0] {
  ^bb0(%i: index):
    tensor.yield %zero : f64
  } : tensor<2xf64> to tensor<?xf64>
  %size = tensor.dim %padded, %c0 : tensor<?xf64>
  return %size : index
}
