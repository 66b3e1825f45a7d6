// Each comment says what MLIR 22's rewrites do to the function below it.
// RUN: %expect %s

// The cast to a byte and back is dropped.
// EXPECT: value_and_grad:wrt=0 (1.5, 2 * 256 + 7) == 10.5, 7
func.func @through_unsigned_byte(%x: f64, %i: index) -> f64 {
  %byte = arith.index_castui %i : index to i8
  %low = arith.index_castui %byte : i8 to index
  %whole = arith.index_cast %low : index to i64
  %factor = arith.sitofp %whole : i64 to f64
  %y = arith.mulf %x, %factor : f64
  return %y : f64
}

// So is a signed one.
// EXPECT: (2**32 - 5) == -5
func.func @through_i32(%i: index) -> index {
  %narrow = arith.index_cast %i : index to i32
  %back = arith.index_cast %narrow : i32 to index
  return %back : index
}

// (a - 5) + 3 becomes a + -2, and keeps a flag that no longer holds.
// EXPECT: (int32(10)) == True
func.func @sum_keeps_nuw(%a: i32) -> i1 {
  %c3 = arith.constant 3 : i32
  %c5 = arith.constant 5 : i32
  %c9 = arith.constant 9 : i32
  %p = arith.subi %a, %c5 overflow<nuw> : i32
  %q = arith.addi %p, %c3 overflow<nuw> : i32
  %small = arith.cmpi ult, %q, %c9 : i32
  return %small : i1
}

// The constants' sum wraps, and the flag stays.
// EXPECT: (int8(-100)) == True
func.func @sum_keeps_nsw(%a: i8) -> i1 {
  %c100 = arith.constant 100 : i8
  %p = arith.addi %a, %c100 overflow<nsw> : i8
  %q = arith.addi %p, %c100 overflow<nsw> : i8
  %grew = arith.cmpi sgt, %q, %a : i8
  return %grew : i1
}

// Likewise for two subtractions.
// EXPECT: (int8(100)) == True
func.func @difference_keeps_nsw(%a: i8) -> i1 {
  %c100 = arith.constant 100 : i8
  %p = arith.subi %a, %c100 overflow<nsw> : i8
  %q = arith.subi %p, %c100 overflow<nsw> : i8
  %shrank = arith.cmpi slt, %q, %a : i8
  return %shrank : i1
}

// Two truncations become one, with the flag of the second.
// EXPECT: (2**32 + 5) == True
func.func @truncation_keeps_nuw(%a: i64) -> i1 {
  %c5 = arith.constant 5 : i8
  %word = arith.trunci %a : i64 to i32
  %byte = arith.trunci %word overflow<nuw> : i32 to i8
  %is_five = arith.cmpi eq, %byte, %c5 : i8
  return %is_five : i1
}

// The shift becomes unsigned, and the truncation keeps its flag.
// EXPECT: (-2**33) == True
func.func @high_word_keeps_nsw(%a: i64) -> i1 {
  %c32 = arith.constant 32 : i64
  %minus_two = arith.constant -2 : i32
  %shifted = arith.shrsi %a, %c32 : i64
  %high = arith.trunci %shifted overflow<nsw> : i64 to i32
  %equal = arith.cmpi eq, %high, %minus_two : i32
  return %equal : i1
}

// The first of two roundings is dropped.
// EXPECT: (2**60 + 2**36 + 1) == 2.0**60
func.func @rounds_twice(%a: i64) -> f32 {
  %double = arith.uitofp %a : i64 to f64
  %single = arith.truncf %double : f64 to f32
  return %single : f32
}

// A comparison of a converted integer crashes on these predicates.
// EXPECT: (int32(3)) == False, True
func.func @constant_predicates(%a: i32) -> (i1, i1) {
  %three = arith.constant 3.0 : f64
  %x = arith.sitofp %a : i32 to f64
  %never = arith.cmpf false, %x, %three : f64
  %always = arith.cmpf true, %x, %three : f64
  return %never, %always : i1, i1
}

// The high half becomes an extsi to index, which is invalid.
// EXPECT: (-3) == -1
func.func @high_half_of_index(%a: index) -> index {
  %c1 = arith.constant 1 : index
  %low, %high = arith.mulsi_extended %a, %c1 : index
  return %high : index
}

// (a - b) - a becomes 0 - b, with a constant of dynamic shape.
// EXPECT: ([1, 2], [5, 7]) == [-5, -7]
func.func @dynamic_difference(%a: tensor<?xi64>, %b: tensor<?xi64>) -> tensor<?xi64> {
  %p = arith.subi %a, %b : tensor<?xi64>
  %q = arith.subi %p, %a : tensor<?xi64>
  return %q : tensor<?xi64>
}

// These fold to constants of dynamic shape.
// EXPECT: ([1, 2]) == [True, True], [0, 0]
func.func @dynamic_equal_operands(%a: tensor<?xi64>) -> (tensor<?xi1>, tensor<?xi64>) {
  %equal = arith.cmpi eq, %a, %a : tensor<?xi64>
  %zero = arith.xori %a, %a : tensor<?xi64>
  return %equal, %zero : tensor<?xi1>, tensor<?xi64>
}

// The angle of two zeros folds to NaN.
// EXPECT: value_and_grad (2.0) == 2 * pi, pi
func.func @angle_of_zeros(%x: f64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %minus_zero = arith.constant -0.0 : f64
  %angle = math.atan2 %zero, %minus_zero : f64
  %y = arith.mulf %x, %angle : f64
  return %y : f64
}

// a - b > 0 becomes a > b, though the difference wraps.
// EXPECT: (0, 2) == True, True
// EXPECT: (2**63 - 1, -2) == True, True
func.func @sign_of_difference(%a: index, %b: index) -> (i1, i1) {
  %c0 = arith.constant 0 : index
  %difference = index.sub %a, %b
  %unsigned = index.cmp ugt(%difference, %c0)
  %signed = index.cmp slt(%difference, %c0)
  return %unsigned, %signed : i1, i1
}

// The fold negates the lowest index, and so loses the sign.
// EXPECT: () == -2**62
func.func @half_of_lowest() -> index {
  %lowest = arith.constant -9223372036854775808 : index
  %c2 = arith.constant 2 : index
  %half = index.ceildivs %lowest, %c2
  return %half : index
}
