// Lowering passes fold unrelated ops, and some folds change values. This angle is pi, and becomes
// NaN. Its fold is one of many that are wrong, so run the other reproducers and
// Dialect/Transforms/Chosen/unsound-*.mlir before turning folding on.
//
// Workaround: lowerDeallocations
// Workaround: rewriteRoots
// Workaround: applyUpstreamLowerings
// Tested by: Dialect/Transforms/Chosen/unsound-scalars.mlir

// RUN: mlir-opt %s --convert-linalg-to-loops | FileCheck %s

// CHECK: arith.constant 0x7FF8000000000000 : f64
func.func @angle_of_zeros() -> f64 {
  %zero = arith.constant 0.0 : f64
  %minus_zero = arith.constant -0.0 : f64
  %angle = math.atan2 %zero, %minus_zero : f64
  return %angle : f64
}
