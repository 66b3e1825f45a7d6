// Packing with tiles, or sizes, that only the run knows.
// RUN: %expect %s

// EXPECT: ([[1.0, 2], [3, 4], [5, 6]], 9.0, 2) == [[[1, 3], [5, 9]], [[2, 4], [6, 9]]]
// EXPECT: vjp ([[1.0, 2], [3, 4], [5, 6]], 9.0, 2, arange(8.0).reshape(2, 2, 2)) == [[[1, 3], [5, 9]], [[2, 4], [6, 9]]], [[0, 4], [1, 5], [2, 6]], 10
func.func @pack(%x: tensor<3x2xf64>, %padding: f64, %tile: index) -> tensor<2x?x?xf64> {
  %c3 = arith.constant 3 : index
  %tiles = arith.ceildivui %c3, %tile : index
  %room = tensor.empty(%tiles, %tile) : tensor<2x?x?xf64>
  %y = linalg.pack %x padding_value(%padding : f64) outer_dims_perm = [1, 0] inner_dims_pos = [0]
      inner_tiles = [%tile] into %room : tensor<3x2xf64> -> tensor<2x?x?xf64>
  return %y : tensor<2x?x?xf64>
}

// A permutation that is not its own inverse.
// EXPECT: (arange(24.0).reshape(3, 2, 2, 2), 2) == arange(24.0).reshape(3, 2, 2, 2).transpose(2, 3, 0, 1).reshape(4, 3, 2)[:3]
func.func @unpack(%x: tensor<3x2x?x?xf64>, %tile: index) -> tensor<3x3x2xf64> {
  %room = tensor.empty() : tensor<3x3x2xf64>
  %y = linalg.unpack %x outer_dims_perm = [1, 2, 0] inner_dims_pos = [0] inner_tiles = [%tile]
      into %room : tensor<3x2x?x?xf64> -> tensor<3x3x2xf64>
  return %y : tensor<3x3x2xf64>
}

// EXPECT: (arange(24.0).reshape(4, 3, 2), zeros((3, 2, 2, 2))) == arange(24.0).reshape(2, 2, 3, 2).transpose(2, 3, 0, 1)
func.func @into_unknown_sizes(%x: tensor<4x3x2xf64>, %room: tensor<?x?x?x2xf64>) -> tensor<?x?x?x2xf64> {
  %y = linalg.pack %x outer_dims_perm = [1, 2, 0] inner_dims_pos = [0] inner_tiles = [2]
      into %room : tensor<4x3x2xf64> -> tensor<?x?x?x2xf64>
  return %y : tensor<?x?x?x2xf64>
}

// One tile, beside a dimension that has none.
// EXPECT: vjp ([[[1.0, 2, 3, 4]]], [[5.0], [6], [7]]) == [[1], [2], [3]], [[[5, 6, 7, 0]]]
func.func @one_tile(%x: tensor<1x1x4xf64>) -> tensor<3x1xf64> {
  %room = tensor.empty() : tensor<3x1xf64>
  %y = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %room : tensor<1x1x4xf64> -> tensor<3x1xf64>
  return %y : tensor<3x1xf64>
}
