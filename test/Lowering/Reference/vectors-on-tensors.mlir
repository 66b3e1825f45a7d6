// RUN: %expect %s

// EXPECT: ([1.0, 2, 3], [-1.0, -2, -3], 2) == [1, 2, -3], [1, 2, -3], [1, 2, 9], [0, 0, 0]
!row = vector<3xf64>
!out = tensor<3xf64>
func.func @masks(%x: !out, %y: !out, %n: index) -> (!out, !out, !out, !out) {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9.0 : f64
  %m = vector.create_mask %n : vector<3xi1>
  %v = vector.transfer_read %x[%c0], %nine {in_bounds = [true]} : !out, !row
  %w = vector.transfer_read %y[%c0], %nine {in_bounds = [true]} : !out, !row
  %byOperand = vector.transfer_write %v, %y[%c0], %m {in_bounds = [true]} : !row, !out
  %byRegion = vector.mask %m { vector.transfer_write %v, %y[%c0] : !row, !out } : vector<3xi1> -> !out
  %read = vector.mask %m { vector.transfer_read %x[%c0], %nine : !out, !row } : vector<3xi1> -> !row
  %padded = vector.transfer_write %read, %y[%c0] : !row, !out
  // Upstream's fold of this forgets %w.
  %sums = vector.multi_reduction <add>, %v, %w [] : !row to !row
  %summed = vector.transfer_write %sums, %y[%c0] : !row, !out
  return %byOperand, %byRegion, %padded, %summed : !out, !out, !out, !out
}

// EXPECT: ([[1.0, 2], [3, 4]]) == [[9, 9], [3, 4]]
func.func @first_row(%x: tensor<2x2xf64>) -> tensor<2x2xf64> {
  %c0 = arith.constant 0 : index
  %nines = arith.constant dense<9.0> : vector<2xf64>
  %r = vector.transfer_write %nines, %x[%c0, %c0] : vector<2xf64>, tensor<2x2xf64>
  return %r : tensor<2x2xf64>
}
