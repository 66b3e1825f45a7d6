// What IREE needs: no tensors of index, and no tensor.insert in a loop.
// RUN: tensor-opt %s --tad-derive --tad-to-linalg \
// RUN:   | FileCheck %s --implicit-check-not=xindex --implicit-check-not='tensor.insert '
// RUN: %expect %s

// CHECK-LABEL: func @rows_grad(
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK: tensor.insert_slice {{.*}} : tensor<2xf64> into tensor<3x2xf64>

// EXPECT: grad ([[1, 2], [3, 4], [5, 6]], [2, 0, 2]) == [[2, 4], [0, 0], [20, 24]]
func.func @rows(%table: tensor<3x2xf64>, %ids: tensor<3xi32>) -> tensor<f64> {
  %empty = tensor.empty() : tensor<3x2xf64>
  %rows = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<3xi32>) outs(%empty : tensor<3x2xf64>) {
  ^bb0(%id: i32, %out: f64):
    %row = arith.index_cast %id : i32 to index
    %column = linalg.index 1 : index
    %x = tensor.extract %table[%row, %column] : tensor<3x2xf64>
    linalg.yield %x : f64
  } -> tensor<3x2xf64>
  %flat = tensor.collapse_shape %rows [[0, 1]] : tensor<3x2xf64> into tensor<6xf64>
  %zero = arith.constant dense<0.0> : tensor<f64>
  %sum = linalg.dot ins(%flat, %flat : tensor<6xf64>, tensor<6xf64>)
                    outs(%zero : tensor<f64>) -> tensor<f64>
  return %sum : tensor<f64>
}
