// A read that is out of range folds to another element. The run-time check would then have nothing
// to report.
//
// Workaround: readsInRange
// Tested by: Dialect/Transforms/Chosen/unsound-checks.mlir

// RUN: mlir-opt %s --canonicalize | FileCheck %s

// CHECK: return %arg1
func.func @beyond_row(%a: f64, %b: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %rows = tensor.from_elements %a, %a, %b, %b : tensor<2x2xf64>
  %r = tensor.extract %rows[%c0, %c2] : tensor<2x2xf64>
  return %r : f64
}
