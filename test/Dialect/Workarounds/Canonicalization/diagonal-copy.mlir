// A copy of a diagonal is taken for a copy of the whole.
//
// Workaround: writesEachElementOnce
// Tested by: Dialect/Transforms/Chosen/unsound-tensors.mlir

// RUN: mlir-opt %s --canonicalize | FileCheck %s

// CHECK: return %arg0
func.func @copy_of_diagonal(%x: tensor<2x2xf64>, %out: tensor<2x2xf64>) -> tensor<2x2xf64> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2x2xf64>) outs(%out : tensor<2x2xf64>) {
  ^bb0(%new: f64, %old: f64):
    linalg.yield %new : f64
  } -> tensor<2x2xf64>
  return %r : tensor<2x2xf64>
}
