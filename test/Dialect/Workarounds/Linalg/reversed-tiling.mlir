// Tiling takes the wrong slice of an input that is read backwards.
//
// Workaround: gatherReversedInput
// Tested by: Lowering/ToLinalg/reversal.mlir

// RUN: mlir-opt %s --transform-interpreter --canonicalize --verify-diagnostics

func.func @reverse(%x: tensor<4xf64>, %out: tensor<4xf64>) -> tensor<4xf64> {
  // expected-error @below {{to be greater than or equal to 4, but found 3}}
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf64>) outs(%out : tensor<4xf64>) {
  ^bb0(%element: f64, %unused: f64):
    linalg.yield %element : f64
  } -> tensor<4xf64>
  return %y : tensor<4xf64>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loop = transform.structured.tile_using_for %op tile_sizes [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
