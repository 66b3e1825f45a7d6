// RUN: %expect %s

// EXPECT: (-2**63, 2**60) == -8, -8, -8, -8, 0
// EXPECT: (-7, 2) == -3, -4, -3, 0, 1
// EXPECT: (7, 2) == 4, 3, 4, 1, 1
func.func @divide(%a: index, %b: index) -> (index, index, index, index, i1) {
  %up = index.ceildivs %a, %b
  %down = index.floordivs %a, %b
  %bySymbol = affine.apply affine_map<()[a, b] -> (a ceildiv b)>()[%a, %b]
  %byConstant = affine.min affine_map<()[a] -> (a ceildiv 1152921504606846976, 5)>()[%a]
  %true = arith.constant true
  %false = arith.constant false
  %isSmall = affine.if affine_set<()[a] : (a ceildiv 1152921504606846976 >= 0)>()[%a] -> i1 {
    affine.yield %true : i1
  } else {
    affine.yield %false : i1
  }
  return %up, %down, %bySymbol, %byConstant, %isSmall : index, index, index, index, i1
}

// EXPECT: (1 - 2**63, -1) == 2**63 - 1
func.func @divide_by_minus_one(%a: index, %b: index) -> index {
  %quotient = index.floordivs %a, %b
  return %quotient : index
}

// EXPECT: (-3, 5) == 2, 1
// EXPECT: (-3, 2) == -1, 0
func.func @carry(%a: index, %b: index) -> (index, i1) {
  %sum, %carry = arith.addui_extended %a, %b : index, i1
  return %sum, %carry : index, i1
}

// EXPECT: ([3, -2, 0, 2, 1, -1, -1, 3], [4, 5, 0, -1, -3, -3, -4, 41]) == [81, -32, 1, 0, 1, -1, 1, 3**41 - 2**65], 81, 1
func.func @power(%a: tensor<8xi64>, %b: tensor<8xi64>) -> (tensor<8xi64>, index, i1) {
  %all = math.ipowi %a, %b : tensor<8xi64>
  %c0 = arith.constant 0 : index
  %a0 = tensor.extract %a[%c0] : tensor<8xi64>
  %b0 = tensor.extract %b[%c0] : tensor<8xi64>
  %base = arith.index_cast %a0 : i64 to index
  %exponent = arith.index_cast %b0 : i64 to index
  %first = math.ipowi %base, %exponent : index
  %bit = arith.trunci %a0 : i64 to i1
  %ofBits = math.ipowi %bit, %bit : i1
  return %all, %first, %ofBits : tensor<8xi64>, index, i1
}

// EXPECT: (0) == -127
// EXPECT: (1) == -126
// EXPECT: (254) == 127
// EXPECT: (255) == nan
func.func @exponent(%n: i64) -> f64 {
  %bits = arith.trunci %n : i64 to i8
  %narrow = arith.bitcast %bits : i8 to f8E8M0FNU
  %wide = arith.extf %narrow : f8E8M0FNU to f64
  %log = math.log2 %wide : f64
  return %log : f64
}

// EXPECT: ([[1, -2], [12, 3]], [[nan, inf], [0, 1]]) == [[63, 0], [60, 62]], [[0, 1], [2, 0]], [[1, 2], [12, 3]], [[1, 4], [144, 9]], [[0, -4], [0, 0]], [[1, 0], [12**12, 27]], [[1, 2], [4, 12]]
!ints = vector<2x2xi64>
!out = tensor<2x2xi64>
func.func @two_dimensions(%a: !out, %x: tensor<2x2xf64>) -> (!out, !out, !out, !out, !out, !out, !out) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %pad = arith.constant 0.0 : f64
  %v = vector.transfer_read %a[%c0, %c0], %zero : !out, !ints
  %leading = math.ctlz %v : !ints
  %trailing = math.cttz %v : !ints
  %magnitude = math.absi %v : !ints
  %square, %signedHigh = arith.mulsi_extended %v, %v : !ints
  %low, %high = arith.mului_extended %v, %v : !ints
  %power = math.ipowi %v, %v : !ints

  %f = vector.transfer_read %x[%c0, %c0], %pad : tensor<2x2xf64>, vector<2x2xf64>
  %isNan = math.isnan %f : vector<2x2xf64>
  %isInf = math.isinf %f : vector<2x2xf64>
  %isFinite = math.isfinite %f : vector<2x2xf64>
  %isNormal = math.isnormal %f : vector<2x2xf64>
  %k0 = arith.constant dense<0> : !ints
  %k1 = arith.constant dense<1> : !ints
  %k2 = arith.constant dense<2> : !ints
  %k4 = arith.constant dense<4> : !ints
  %k12 = arith.constant dense<12> : !ints
  %s1 = arith.select %isNan, %k1, %k0 : vector<2x2xi1>, !ints
  %s2 = arith.select %isInf, %k2, %s1 : vector<2x2xi1>, !ints
  %s3 = arith.select %isFinite, %k4, %s2 : vector<2x2xi1>, !ints
  %class = arith.select %isNormal, %k12, %s3 : vector<2x2xi1>, !ints

  %r0 = vector.transfer_write %leading, %a[%c0, %c0] : !ints, !out
  %r1 = vector.transfer_write %trailing, %a[%c0, %c0] : !ints, !out
  %r2 = vector.transfer_write %magnitude, %a[%c0, %c0] : !ints, !out
  %r3 = vector.transfer_write %square, %a[%c0, %c0] : !ints, !out
  %r4 = vector.transfer_write %high, %a[%c0, %c0] : !ints, !out
  %r5 = vector.transfer_write %power, %a[%c0, %c0] : !ints, !out
  %r6 = vector.transfer_write %class, %a[%c0, %c0] : !ints, !out
  return %r0, %r1, %r2, %r3, %r4, %r5, %r6 : !out, !out, !out, !out, !out, !out, !out
}
