// Specialization drops the transposes and the unary ops of a product of matrices. MLIR 23 keeps
// the transposes.
//
// Workaround: hideFalseMatmul
// Tested by: Lowering/ToLinalg/Naming/specialization.mlir

// RUN: mlir-opt %s --linalg-specialize-generic-ops | FileCheck %s %check_release --implicit-check-not=math.cos

// MLIR22-NOT: affine_map
// MLIR22: linalg.matmul ins(%arg0, %arg1
// MLIR23: linalg.matmul indexing_maps = {{.*}} ins(%arg0, %arg1
func.func @cosines(%a: tensor<2x2xf64>, %b: tensor<2x2xf64>, %c: tensor<2x2xf64>) -> tensor<2x2xf64> {
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<2x2xf64>, tensor<2x2xf64>) outs(%c : tensor<2x2xf64>) {
  ^bb0(%x: f64, %w: f64, %sum: f64):
    %cos = math.cos %x : f64
    %term = arith.mulf %cos, %w : f64
    %new = arith.addf %sum, %term : f64
    linalg.yield %new : f64
  } -> tensor<2x2xf64>
  return %y : tensor<2x2xf64>
}
