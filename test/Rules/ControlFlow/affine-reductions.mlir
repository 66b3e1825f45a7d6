// The reductions of `affine.parallel`, some of which upstream cannot lower.
// RUN: %expect %s

// EXPECT: ([2.0, 3.0]) == 27
// EXPECT: grad ([2.0, 3.0]) == [0, 27]
// EXPECT: hessian ([2.0, 3.0]) == [[0, 0], [0, 18]]
// EXPECT: vmap ([[2.0, 3.0], [1.0, 2.0]]) == [27, 8]
func.func @assigned(%x: tensor<2xf64>) -> f64 {
  %y = affine.parallel (%i) = (1) to (2) reduce ("assign") -> f64 {
    %v = tensor.extract %x[%i] : tensor<2xf64>
    %square = arith.mulf %v, %v : f64
    %cube = arith.mulf %square, %v : f64
    affine.yield %cube : f64
  }
  return %y : f64
}

// EXPECT: ([[1.0, 2, 3], [4, 5, 6]], 3) == [5, 5], 14, 72
// EXPECT: jvp ([[1.0, 2, 3], [4, 5, 6]], 3, ones((2, 3))) == [5, 5], 14, 72, [1, 1], 4, 126
func.func @of_several_kinds(%x: tensor<2x3xf64>, %n: index) -> (tensor<2xf64>, f64, f64) {
  %c1 = arith.constant 1 : index
  %middle = tensor.extract %x[%c1, %c1] : tensor<2x3xf64>
  %same, %sum, %product = affine.parallel (%i, %j) = (0, 0) to (2, symbol(%n)) step (1, 2)
      reduce ("assign", "addf", "mulf") -> (tensor<2xf64>, f64, f64) {
    %v = tensor.extract %x[%i, %j] : tensor<2x3xf64>
    %pair = tensor.splat %middle : tensor<2xf64>
    affine.yield %pair, %v, %v : tensor<2xf64>, f64, f64
  }
  return %same, %sum, %product : tensor<2xf64>, f64, f64
}
