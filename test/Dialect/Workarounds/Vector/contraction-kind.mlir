// A contraction that is not a sum is not lowered.
//
// Workaround: expandContraction
// Tested by: Lowering/LLVM/vectors.mlir

// RUN: mlir-opt %s --convert-vector-to-llvm | FileCheck %s

// CHECK: vector.contract
func.func @largest_product(%a: vector<2xf64>, %b: vector<2xf64>, %start: f64) -> f64 {
  %r = vector.contract {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
                        iterator_types = ["reduction"], kind = #vector.kind<maximumf>} %a, %b, %start : vector<2xf64>, vector<2xf64> into f64
  return %r : f64
}
