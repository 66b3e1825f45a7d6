// The sizes of an `expand_shape` are paired with the wrong dimensions. MLIR 23's verifier refuses
// such an op.
//
// Workaround: listsOnlyDynamicSizes
// Fixed in: 23

// REQUIRES: mlir22
// RUN: mlir-opt %s --canonicalize | FileCheck %s
// RUN: %expect %s

// CHECK: output_shape [2, 2]
// EXPECT: (arange(6.0)) == [[0, 1, 2], [3, 4, 5]]
func.func @static_size_as_operand(%x: tensor<6xf64>) -> tensor<2x?xf64> {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %loose = tensor.cast %x : tensor<6xf64> to tensor<?xf64>
  %r = tensor.expand_shape %loose [[0, 1]] output_shape [%c2, %c3] : tensor<?xf64> into tensor<2x?xf64>
  return %r : tensor<2x?xf64>
}
