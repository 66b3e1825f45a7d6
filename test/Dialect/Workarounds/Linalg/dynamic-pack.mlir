// `lowerPack` makes invalid IR of an outer size that is static in only one type. In MLIR 22 it
// also refuses dynamic tiles.
//
// Workaround: canReshape

// RUN: split-file %s %t
// RUN: %if mlir22 %{ not mlir-opt %t/program.mlir --transform-preload-library=transform-library-paths=%t/script.mlir --transform-interpreter 2>&1 | FileCheck %s %}
// RUN: not mlir-opt %t/outer.mlir --transform-preload-library=transform-library-paths=%t/script.mlir --transform-interpreter 2>&1 | FileCheck %s --check-prefix=OUTER
// RUN: %expect %t/program.mlir

//--- outer.mlir
func.func @pack(%x: tensor<4x3xf64>, %out: tensor<?x?x2xf64>) -> tensor<?x?x2xf64> {
  // OUTER: error: specified type {{.*}} does not match the inferred type
  %y = linalg.pack %x inner_dims_pos = [0] inner_tiles = [2] into %out : tensor<4x3xf64> -> tensor<?x?x2xf64>
  return %y : tensor<?x?x2xf64>
}

//--- program.mlir
// EXPECT: (arange(4.0), zeros((2, 2)), 2) == [[0, 1], [2, 3]]
func.func @pack(%x: tensor<?xf64>, %out: tensor<?x?xf64>, %tile: index) -> tensor<?x?xf64> {
  // CHECK: error: cannot lower to pad + expand + transpose
  %y = linalg.pack %x inner_dims_pos = [0] inner_tiles = [%tile] into %out : tensor<?xf64> -> tensor<?x?xf64>
  return %y : tensor<?x?xf64>
}

//--- script.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.op<"linalg.pack">
    %parts:3 = transform.structured.lower_pack %op : (!transform.op<"linalg.pack">)
        -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    transform.yield
  }
}
