// A folded slice drops another dimension than before. These drop the last one, so their type
// should become 1x?.
//
// Workaround: populateRankReducingSlicePatterns

// RUN: mlir-opt %s --canonicalize | FileCheck %s %check_release
// RUN: %expect %s

// MLIR 23 has fixed this case.
// MLIR22: tensor.extract_slice {{.*}} to tensor<?x1xf64>
// MLIR23: tensor.extract_slice {{.*}} to tensor<1x?xf64>
// EXPECT: (arange(64.0).reshape(4, 4, 4), 3) == [[0, 4, 8]]
func.func @extract(%x: tensor<4x4x4xf64>, %n: index) -> tensor<?x?xf64> {
  %c1 = arith.constant 1 : index
  %r = tensor.extract_slice %x[0, 0, 0] [%c1, %n, 1] [1, 1, 1] : tensor<4x4x4xf64> to tensor<?x?xf64>
  return %r : tensor<?x?xf64>
}

// CHECK: tensor.insert_slice {{.*}} : tensor<?x1xf64> into
// EXPECT: (zeros((1, 2, 1)), [[5.0, 6]], 2) == [[[5], [6]]]
func.func @insert(%x: tensor<1x2x1xf64>, %y: tensor<?x?xf64>, %n: index) -> tensor<1x2x1xf64> {
  %c1 = arith.constant 1 : index
  %r = tensor.insert_slice %y into %x[0, 0, 0] [%c1, %n, 1] [1, 1, 1] : tensor<?x?xf64> into tensor<1x2x1xf64>
  return %r : tensor<1x2x1xf64>
}
