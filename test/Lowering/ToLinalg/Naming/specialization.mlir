// Stock specialization keeps the values of a derivative that is no plain product.

// RUN: tensor-opt %s --tad-derive=mode=vjp --tad-to-linalg=strong-zeros=off \
// RUN:   | mlir-opt --linalg-specialize-generic-ops --canonicalize \
// RUN:   | tensor-run - --function=main_vjp --input='[[1, 4], [9, 16]]' --input='[[1, 2], [3, 4]]' --input='[[1, 0], [0, 2]]' \
// RUN:   | FileCheck %s

// CHECK: [10. 14.]
// CHECK-NEXT: [14. 20.]
// CHECK-NEXT: [0.5 1. ]
// CHECK-NEXT: [0.5 1. ]
// CHECK-NEXT: [1. 4.]
// CHECK-NEXT: [3. 8.]
func.func @main(%a: tensor<2x2xf64>, %b: tensor<2x2xf64>) -> tensor<2x2xf64> {
  %zeros = arith.constant dense<0.0> : tensor<2x2xf64>
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<2x2xf64>, tensor<2x2xf64>) outs(%zeros : tensor<2x2xf64>) {
  ^bb0(%x: f64, %w: f64, %sum: f64):
    %root = math.sqrt %x : f64
    %term = arith.mulf %root, %w : f64
    %new = arith.addf %sum, %term : f64
    linalg.yield %new : f64
  } -> tensor<2x2xf64>
  return %y : tensor<2x2xf64>
}
