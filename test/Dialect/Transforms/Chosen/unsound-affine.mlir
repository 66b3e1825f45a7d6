// Each comment says what MLIR 22's rewrites do to the function below it.
// RUN: %expect %s

// The quotient becomes 0.
// EXPECT: value_and_grad:wrt=0 (2.0, 17, 5) == 6, 3
func.func @rounded_down(%x: f64, %a: index, %s: index) -> f64 {
  %q = affine.apply affine_map<()[a, s] -> ((a - a mod s) floordiv s)>()[%a, %s]
  %whole = arith.index_cast %q : index to i64
  %factor = arith.sitofp %whole : i64 to f64
  %y = arith.mulf %x, %factor : f64
  return %y : f64
}

// So it does when the size of a pad is composed with it.
// EXPECT: ([1.0, 2], 17, 5) == [0, 0, 0, 1, 2], 5
func.func @quotient_as_padding(%x: tensor<2xf64>, %a: index, %s: index) -> (tensor<?xf64>, index) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %q = affine.apply affine_map<()[a, s] -> ((a - a mod s) floordiv s)>()[%a, %s]
  %padded = tensor.pad %x low[%q] high[0] {
  ^bb0(%i: index):
    tensor.yield %zero : f64
  } : tensor<2xf64> to tensor<?xf64>
  %size = tensor.dim %padded, %c0 : tensor<?xf64>
  return %padded, %size : tensor<?xf64>, index
}

// Or the offset of a slice.
// EXPECT: vjp:wrt=0 ([1.0, 2, 3, 4, 5], 17, 5, [1.0, 1]) == [16, 25], [0, 0, 0, 8, 10]
func.func @quotient_as_offset(%x: tensor<5xf64>, %a: index, %s: index) -> tensor<2xf64> {
  %q = affine.apply affine_map<()[a, s] -> ((a - a mod s) floordiv s)>()[%a, %s]
  %part = tensor.extract_slice %x[%q] [2] [1] : tensor<5xf64> to tensor<2xf64>
  %squares = arith.mulf %part, %part : tensor<2xf64>
  return %squares : tensor<2xf64>
}

// The second quotient becomes 1.
// EXPECT: (17, 5) == 3
func.func @divided_twice(%a: index, %s: index) -> index {
  %q = affine.apply affine_map<()[a, s] -> (((a * s) floordiv s) floordiv s)>()[%a, %s]
  return %q : index
}

// Simplifying this map crashes.
// EXPECT: (2, 3) == 0
func.func @nested_quotients(%a: index, %s: index) -> index {
  %q = affine.apply affine_map<()[a, s] -> ((((s floordiv s) floordiv a) floordiv 3) floordiv s)>()[%a, %s]
  return %q : index
}

// The sum is divided term by term.
// EXPECT: (12) == 1
func.func @sum_of_quotients(%s: index) -> index {
  %q = affine.apply affine_map<()[s] -> ((s ceildiv 2 + s ceildiv 3) ceildiv s)>()[%s]
  return %q : index
}

// Composed, the two maps are taken for a mod 4.
// EXPECT: (9) == 9 + 8 - 1
func.func @almost_a_remainder(%a: index) -> index {
  %p = affine.apply affine_map<(a) -> ((a floordiv 4) * 4 - 1)>(%a)
  %sum = affine.apply affine_map<(a, p) -> (a + p)>(%a, %p)
  return %sum : index
}

// One of the quotient and the remainder takes the place of the other.
// EXPECT: (3) == sum([i % 3 * 10 + 1 + i // 3 + 3 for i in range(7)])
func.func @quotient_and_remainder(%s: index) -> index {
  %c0 = arith.constant 0 : index
  %total = affine.for %i = 0 to 7 iter_args(%sum = %c0) -> index {
    %term = affine.apply affine_map<(i)[s] -> ((i mod s) * 10 + 1 + i floordiv s + s)>(%i)[%s]
    %next = arith.addi %sum, %term : index
    affine.yield %next : index
  }
  return %total : index
}

// As i starts at 3, i mod 4 is taken to be at least 3.
// EXPECT: () == sum([i % 4 // 2 for i in range(3, 9)])
func.func @bound_of_remainder() -> index {
  %c0 = arith.constant 0 : index
  %total = affine.for %i = 3 to 9 iter_args(%sum = %c0) -> index {
    %term = affine.apply affine_map<(i) -> ((i mod 4) floordiv 2)>(%i)
    %next = arith.addi %sum, %term : index
    affine.yield %next : index
  }
  return %total : index
}

// The fold of a loop believes the same of its bound.
// EXPECT: value_and_grad (2.0) == 20, 10
func.func @remainder_as_bound(%x: f64) -> f64 {
  %total = affine.for %i = 3 to 9 iter_args(%outer = %x) -> f64 {
    %row = affine.for %j = 0 to affine_map<(i) -> (i mod 4)>(%i) iter_args(%sum = %outer) -> f64 {
      %next = arith.addf %sum, %x : f64
      affine.yield %next : f64
    }
    affine.yield %row : f64
  }
  return %total : f64
}

// A divisor of 0 moves into the map, which cannot then be lowered.
// EXPECT: (False, 5) == 5
func.func @dead_division(%c: i1, %a: index) -> index {
  %c0 = arith.constant 0 : index
  %r = scf.if %c -> index {
    %q = affine.apply affine_map<()[a, s] -> (a floordiv s)>()[%a, %c0]
    scf.yield %q : index
  } else {
    scf.yield %a : index
  }
  return %r : index
}

// The fold divides by the basis, and crashes.
// EXPECT: (False) == 5
func.func @dead_basis_of_zero(%c: i1) -> index {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %r = scf.if %c -> index {
    %parts:2 = affine.delinearize_index %c5 into (%c0) : index, index
    scf.yield %parts#1 : index
  } else {
    scf.yield %c5 : index
  }
  return %r : index
}

// The fold takes poison for an integer, and crashes.
// EXPECT: (True, 3) == 3
func.func @delinearized_poison(%c: i1, %a: index) -> index {
  %poison = ub.poison : index
  %parts:2 = affine.delinearize_index %poison into (2, 3) : index, index
  %r = arith.select %c, %a, %parts#1 : index
  return %r : index
}

// So does this one.
// EXPECT: (True, 3) == 3
func.func @linearized_poison(%c: i1, %a: index) -> index {
  %c1 = arith.constant 1 : index
  %poison = ub.poison : index
  %flat = affine.linearize_index [%c1, %poison] by (2, 3) : index
  %r = arith.select %c, %a, %flat : index
  return %r : index
}

// The two ops partly cancel, and %n is used before it is defined.
// EXPECT: (17, 2) == (1 * 3 + 1) * 5 + 2
func.func @bound_defined_later(%a: index, %b: index) -> index {
  %parts:3 = affine.delinearize_index %a into (2, 3, 4) : index, index, index
  %n = arith.muli %b, %b : index
  %flat = affine.linearize_index [%parts#0, %parts#1, %b] by (%n, 3, 5) : index
  return %flat : index
}
