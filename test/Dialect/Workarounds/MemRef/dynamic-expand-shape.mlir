// An expansion into two dynamic sizes crashes, and a static size as a value is refused.
//
// Workaround: convertDynamicExpandToReshape
// Fixed in: 23

// RUN: split-file %s %t
// RUN: %if mlir22 %{ mlir-opt %t/two-dynamic.mlir %bufferize -o %t/buffers.mlir %}
// RUN: %if mlir22 %{ not --crash mlir-opt %t/buffers.mlir --expand-strided-metadata %}
// RUN: %if mlir22 %{ mlir-opt %t/static-as-value.mlir %bufferize --verify-diagnostics %}
// RUN: tensor-opt %t/two-dynamic.mlir --tad-to-linalg | mlir-opt %bufferize --expand-strided-metadata -o %t/ours.mlir
// RUN: %if mlir22 %{ %expect %t/static-as-value.mlir %}
// RUN: %expect %t/two-dynamic.mlir

//--- two-dynamic.mlir
// EXPECT: (arange(6.0), 2, 3) == [[0, 1, 2], [3, 4, 5]]
func.func @split(%x: tensor<?xf64>, %rows: index, %columns: index) -> tensor<?x?xf64> {
  %y = tensor.expand_shape %x [[0, 1]] output_shape [%rows, %columns] : tensor<?xf64> into tensor<?x?xf64>
  return %y : tensor<?x?xf64>
}

//--- static-as-value.mlir
// MLIR 23's verifier refuses this op.
// EXPECT: (arange(6.0), 2, 3) == [[0, 1, 2], [3, 4, 5]]
func.func @split(%x: tensor<?xf64>, %rows: index, %columns: index) -> tensor<2x?xf64> {
  // expected-error @below {{invalid output shape provided at pos 0}}
  %y = tensor.expand_shape %x [[0, 1]] output_shape [%rows, %columns] : tensor<?xf64> into tensor<2x?xf64>
  return %y : tensor<2x?xf64>
}
