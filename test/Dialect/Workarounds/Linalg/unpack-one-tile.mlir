// `lowerUnPack` of a single tile slices the wrong dimension.
//
// Workaround: lowerUnpadLikeWithExtractSlice

// RUN: split-file %s %t
// RUN: not mlir-opt %t/program.mlir --transform-preload-library=transform-library-paths=%t/%if mlir22 %{script-22%} %else %{script%}.mlir --transform-interpreter 2>&1 | FileCheck %s
// RUN: %expect %t/program.mlir

//--- program.mlir
// EXPECT: ([[[1.0, 2, 3, 4]]], zeros((3, 1))) == [[1], [2], [3]]
func.func @unpack(%x: tensor<1x1x4xf64>, %out: tensor<3x1xf64>) -> tensor<3x1xf64> {
  // CHECK: error: slice along dimension 1 runs out-of-bounds
  %y = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %out : tensor<1x1x4xf64> -> tensor<3x1xf64>
  return %y : tensor<3x1xf64>
}

//--- script.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.unpack"]} in %root : (!transform.any_op) -> !transform.op<"linalg.unpack">
    %parts:5 = transform.structured.lower_unpack %op : (!transform.op<"linalg.unpack">)
        -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">, !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">,
            !transform.op<"linalg.copy">)
    transform.yield
  }
}

//--- script-22.mlir
// The op has one result fewer.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.unpack"]} in %root : (!transform.any_op) -> !transform.op<"linalg.unpack">
    %parts:4 = transform.structured.lower_unpack %op : (!transform.op<"linalg.unpack">)
        -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">, !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
    transform.yield
  }
}
