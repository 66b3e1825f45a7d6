// Maxima and minima at infinities, NaNs and ties.
// RUN: %expect %s

// EXPECT: ([[-inf, -inf], [inf, inf], [1, nan]]) == [[-inf], [inf], [nan]], [[-inf], [inf], [nan]]
func.func @rows(%x: tensor<?x2xf32>) -> (tensor<?x1xf32>, tensor<?x?xf32>) {
  %max = tosa.reduce_max %x {axis = 1 : i32} : (tensor<?x2xf32>) -> tensor<?x1xf32>
  %min = tosa.reduce_min %x {axis = 1 : i32} : (tensor<?x2xf32>) -> tensor<?x?xf32>
  return %max, %min : tensor<?x1xf32>, tensor<?x?xf32>
}

// EXPECT: vjp ([-65504, -inf], [1]) == [-65504], [1, 0]
func.func @lowest_half(%x: tensor<2xf16>) -> tensor<1xf16> {
  %max = tosa.reduce_max %x {axis = 0 : i32} : (tensor<2xf16>) -> tensor<1xf16>
  return %max : tensor<1xf16>
}

// EXPECT: (full(100, nan)) == [nan]
// EXPECT: ([nan] * 99 + [-inf]) == [-inf]
// EXPECT: vjp ([3, 3, nan, 3, 1, 3], [1]) == [3], [0.25, 0.25, 0, 0.25, 0, 0.25]
func.func @ignoring_nans(%x: tensor<?xf32>) -> tensor<1xf32> {
  %max = tosa.reduce_max %x {axis = 0 : i32, nan_mode = IGNORE} : (tensor<?xf32>) -> tensor<1xf32>
  return %max : tensor<1xf32>
}

// EXPECT: (-arange(8).reshape(2, 2, 2)) == [[[0, -1]], [[-4, -5]]], [[[-4, -5], [-6, -7]]]
func.func @integers(%x: tensor<2x2x2xi8>) -> (tensor<2x1x2xi8>, tensor<1x2x2xi8>) {
  %max = tosa.reduce_max %x {axis = 1 : i32} : (tensor<2x2x2xi8>) -> tensor<2x1x2xi8>
  %min = tosa.reduce_min %x {axis = 0 : i32} : (tensor<2x2x2xi8>) -> tensor<1x2x2xi8>
  return %max, %min : tensor<2x1x2xi8>, tensor<1x2x2xi8>
}

// EXPECT: ([[-inf, -65504, -65504], [nan, -inf, nan], [1, nan, 2], [nan] * 3]) == [1, 0, 1, 0], [1, 1, 2, 0]
func.func @argmax(%x: tensor<4x3xf16>) -> (tensor<4xi32>, tensor<4xi32>) {
  %a = tosa.argmax %x {axis = 1 : i32} : (tensor<4x3xf16>) -> tensor<4xi32>
  %b = tosa.argmax %x {axis = 1 : i32, nan_mode = IGNORE} : (tensor<4x3xf16>) -> tensor<4xi32>
  return %a, %b : tensor<4xi32>, tensor<4xi32>
}

// EXPECT: ([[[[-inf], [-inf], [2], [nan]]]]) == [[[[-inf], [2], [nan]]]]
func.func @pool(%x: tensor<1x1x?x1xf64>) -> tensor<1x1x?x1xf64> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, stride = array<i64: 1, 2>,
      pad = array<i64: 0, 0, 1, 1>} : (tensor<1x1x?x1xf64>) -> tensor<1x1x?x1xf64>
  return %y : tensor<1x1x?x1xf64>
}

// EXPECT: vjp ([[[[nan]], [[2]], [[2]]]], ones((1, 3, 1, 1))) == [[[[nan]], [[2]], [[2]]]], [[[[0]], [[1.5]], [[0.5]]]]
func.func @pool_ignoring_nans(%x: tensor<1x3x1x1xf32>) -> tensor<1x3x1x1xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 1>, stride = array<i64: 1, 1>,
      pad = array<i64: 1, 0, 0, 0>, nan_mode = IGNORE} : (tensor<1x3x1x1xf32>) -> tensor<1x3x1x1xf32>
  return %y : tensor<1x3x1x1xf32>
}
