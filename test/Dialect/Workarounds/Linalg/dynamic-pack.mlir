// `lowerPack` refuses dynamic tiles.
//
// Workaround: canReshape
// Fixed in: 23

// RUN: split-file %s %t
// RUN: %if mlir22 %{ not mlir-opt %t/program.mlir --transform-preload-library=transform-library-paths=%t/script.mlir --transform-interpreter 2>&1 | FileCheck %s %}
// RUN: %expect %t/program.mlir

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
