// RUN: %expect %s

#transposed = affine_map<(i, j) -> (j, i)>
!in = tensor<2x3xf64>
!tall = vector<3x2xf64>
!out = tensor<3x2xf64>

// A mask has the buffer's order of dimensions.
// EXPECT: ([[1.0, 2, 3], [4, 5, 6]], 1) == [[5, 9], [6, 9], [9, 9]], [[1, 9], [2, 9], [9, 9]], [[4, 4], [5, 5], [6, 6]], [[5, 6, 3], [4, 5, 6]]
func.func @permuted(%x: !in, %n: index) -> (!out, !out, !out, !in) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %nine = arith.constant 9.0 : f64
  %m = vector.create_mask %n, %c2 : vector<2x3xi1>
  %past = vector.transfer_read %x[%n, %n], %nine {permutation_map = #transposed} : !in, !tall
  %masked = vector.transfer_read %x[%c0, %c0], %nine, %m {permutation_map = #transposed} : !in, !tall
  %repeated = vector.transfer_read %x[%n, %c0], %nine {in_bounds = [false, true], permutation_map = affine_map<(i, j) -> (j, 0)>} : !in, !tall
  %empty = tensor.empty() : !out
  %r0 = vector.transfer_write %past, %empty[%c0, %c0] : !tall, !out
  %r1 = vector.transfer_write %masked, %empty[%c0, %c0] : !tall, !out
  %r2 = vector.transfer_write %repeated, %empty[%c0, %c0] : !tall, !out
  %r3 = vector.transfer_write %past, %x[%c0, %c0], %m {permutation_map = #transposed} : !tall, !in
  return %r0, %r1, %r2, %r3 : !out, !out, !out, !in
}

// EXPECT: ([[1.0, 2, 3], [4, 5, 6]], 1) == [[[0, 0], [0, 0]], [[5, 6], [9, 9]]]
func.func @padded_and_inserted(%x: !in, %n: index) -> tensor<2x2x2xf64> {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9.0 : f64
  %zeros = arith.constant dense<0.0> : vector<2x2x2xf64>
  %v = vector.transfer_read %x[%n, %n], %nine : !in, vector<2x2xf64>
  %w = vector.insert %v, %zeros[1] : vector<2x2xf64> into vector<2x2x2xf64>
  %empty = tensor.empty() : tensor<2x2x2xf64>
  %r = vector.transfer_write %w, %empty[%c0, %c0, %c0] : vector<2x2x2xf64>, tensor<2x2x2xf64>
  return %r : tensor<2x2x2xf64>
}

// EXPECT: ([True, False, True, True]) == [0, 1, 0, 0]
func.func @booleans(%x: tensor<4xi1>) -> tensor<4xi1> {
  %c0 = arith.constant 0 : index
  %false = arith.constant false
  %ones = arith.constant dense<true> : vector<4xi1>
  %v = vector.transfer_read %x[%c0], %false : tensor<4xi1>, vector<4xi1>
  %flipped = arith.xori %v, %ones : vector<4xi1>
  %r = vector.transfer_write %flipped, %x[%c0] : vector<4xi1>, tensor<4xi1>
  return %r : tensor<4xi1>
}
