// A slice with a stride of 0 is a tensor like any other: each element is its own.
// RUN: %expect %s

// EXPECT: ([1.0, 2, 3], 0) == [2, 2, 7]
// EXPECT: ([1.0, 2, 3], 1) == [2, 4, 7]
// EXPECT: jvp ([1.0, 2, 3], 0, [1.0, 0, 0]) == [2, 2, 7], [2, 2, 0]
func.func @element(%x: tensor<3xf64>, %stride: index) -> tensor<3xf64> {
  %c2 = arith.constant 2 : index
  %seven = arith.constant 7.0 : f64
  %twice = arith.addf %x, %x : tensor<3xf64>
  %slice = tensor.extract_slice %twice[0] [3] [%stride] : tensor<3xf64> to tensor<3xf64>
  %y = tensor.insert %seven into %slice[%c2] : tensor<3xf64>
  return %y : tensor<3xf64>
}

// EXPECT: ([1.0, 2, 3, 4], [[10.0, 20], [30, 40]], 0) == [[12, 22], [32, 42]]
func.func @reshaped_and_added_to(%x: tensor<4xf64>, %terms: tensor<2x2xf64>, %stride: index) -> tensor<2x2xf64> {
  %twice = arith.addf %x, %x : tensor<4xf64>
  %slice = tensor.extract_slice %twice[0] [4] [%stride] : tensor<4xf64> to tensor<4xf64>
  %square = tensor.expand_shape %slice [[0, 1]] output_shape [2, 2] : tensor<4xf64> into tensor<2x2xf64>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%terms : tensor<2x2xf64>) outs(%square : tensor<2x2xf64>) {
  ^bb0(%term: f64, %old: f64):
    %sum = arith.addf %old, %term : f64
    linalg.yield %sum : f64
  } -> tensor<2x2xf64>
  return %y : tensor<2x2xf64>
}

// EXPECT: ([1.0, 2, 3]) == [4, 7, 4]
func.func @constant_stride(%x: tensor<3xf64>) -> tensor<3xf64> {
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7.0 : f64
  %twice = arith.addf %x, %x : tensor<3xf64>
  %slice = tensor.extract_slice %twice[1] [3] [0] : tensor<3xf64> to tensor<3xf64>
  %y = tensor.insert %seven into %slice[%c1] : tensor<3xf64>
  return %y : tensor<3xf64>
}
