// A slice whose rows have gaps is made contiguous for a callee, which may copy it as one block.

// RUN: %expect %s

func.func private @mark(%x: tensor<?x?xf64>) -> (tensor<?x?xf64>, f64) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %marked = tensor.insert %zero into %x[%c0, %c0] : tensor<?x?xf64>
  %old = tensor.extract %x[%c0, %c0] : tensor<?x?xf64>
  return %marked, %old : tensor<?x?xf64>, f64
}

// EXPECT: ([[1.0, 2, 3], [4, 5, 6]], 2) == [[0, 2], [4, 5]], 1
func.func @corner(%x: tensor<2x3xf64>, %n: index) -> (tensor<?x?xf64>, f64) {
  %corner = tensor.extract_slice %x[0, 0] [%n, %n] [1, 1] : tensor<2x3xf64> to tensor<?x?xf64>
  %y:2 = call @mark(%corner) : (tensor<?x?xf64>) -> (tensor<?x?xf64>, f64)
  return %y#0, %y#1 : tensor<?x?xf64>, f64
}
