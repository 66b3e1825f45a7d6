// StableHLO's lowering leaves tensors of rank 0 in the body of a reduction. They are not folded as scalars.

// RUN: tensor-opt %s --tad-gradient-kinds | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK: %[[TABLE:.*]] = tad.sparse_rows
// CHECK: linalg.reduce { arith.addf } ins(%[[TABLE]]
func.func @main(%rows: tensor<4x2xf64>, %ids: tensor<4xindex>, %start: tensor<2xf64>) -> tensor<2xf64> {
  %zeros = arith.constant dense<0.0> : tensor<3x2xf64>
  %table = tad.scatter_add %rows into %zeros[%ids] coordinates [-1, 1] index_dims [0]
      : (tensor<4x2xf64>, tensor<3x2xf64>, tensor<4xindex>) -> tensor<3x2xf64>
  %sums = linalg.reduce ins(%table : tensor<3x2xf64>) outs(%start : tensor<2xf64>) dimensions = [0]
    (%x: f64, %sum: f64) {
      %boxed = tensor.from_elements %x : tensor<f64>
      %term = tensor.extract %boxed[] : tensor<f64>
      %next = arith.addf %sum, %term : f64
      linalg.yield %next : f64
    }
  return %sums : tensor<2xf64>
}
