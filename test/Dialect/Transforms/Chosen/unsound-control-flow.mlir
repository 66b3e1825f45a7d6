// Each comment says what MLIR 22's rewrites do to the function below it.
// RUN: %expect %s

// The branch moves into the body, where only one of its two uses gets its value.
// EXPECT: (1.5) == 2 * 4.5**2
// EXPECT: jvp (1.5, 1.0) == 8 * 1.5**4, 32 * 1.5**3
func.func @forwarded_twice(%x: f64) -> f64 {
  %limit = arith.constant 20.0 : f64
  %r:2 = scf.while (%v = %x) : (f64) -> (f64, f64) {
    %more = arith.cmpf olt, %v, %limit : f64
    %w = scf.if %more -> f64 {
      %square = arith.mulf %v, %v : f64
      scf.yield %square : f64
    } else {
      scf.yield %v : f64
    }
    scf.condition(%more) %w, %w : f64, f64
  } do {
  ^bb0(%a: f64, %b: f64):
    %sum = arith.addf %a, %b : f64
    scf.yield %sum : f64
  }
  return %r#0 : f64
}

// The branch moves into the body, where %twice is out of scope.
// EXPECT: value_and_grad (3.0) == 12 + 3, 4 + 1
func.func @yields_outer_value(%x: f64) -> f64 {
  %limit = arith.constant 10.0 : f64
  %r:2 = scf.while (%v = %x) : (f64) -> (f64, f64) {
    %more = arith.cmpf olt, %v, %limit : f64
    %twice = arith.addf %v, %v : f64
    %w:2 = scf.if %more -> (f64, f64) {
      %shifted = arith.addf %v, %x : f64
      scf.yield %twice, %shifted : f64, f64
    } else {
      scf.yield %v, %x : f64, f64
    }
    scf.condition(%more) %w#0, %w#1 : f64, f64
  } do {
  ^bb0(%a: f64, %b: f64):
    %sum = arith.addf %a, %b : f64
    scf.yield %sum : f64
  }
  %y = arith.addf %r#0, %r#1 : f64
  return %y : f64
}

// The distance between the bounds wraps, and the loop is erased.
// EXPECT: value_and_grad (2.0) == 2 * 5, 5
func.func @wide_span(%x: f64) -> f64 {
  %low = arith.constant -100 : i8
  %high = arith.constant 100 : i8
  %step = arith.constant 50 : i8
  %r = scf.for %i = %low to %high step %step iter_args(%sum = %x) -> f64 : i8 {
    %next = arith.addf %sum, %x : f64
    scf.yield %next : f64
  }
  return %r : f64
}

// An unsigned distance of 200 counts as negative.
// EXPECT: value_and_grad:wrt=0 (2.0, int8(5)) == 2 * 201, 201
func.func @large_unsigned_span(%x: f64, %low: i8) -> f64 {
  %c1 = arith.constant 1 : i8
  %c200 = arith.constant 200 : i8
  %high = arith.addi %low, %c200 overflow<nuw> : i8
  %r = scf.for unsigned %i = %low to %high step %c1 iter_args(%sum = %x) -> f64 : i8 {
    %next = arith.addf %sum, %x : f64
    scf.yield %next : f64
  }
  return %r : f64
}

// So does an unsigned step of 128.
// EXPECT: value_and_grad (2.0) == 4, 2
func.func @large_unsigned_step(%x: f64) -> f64 {
  %c0 = arith.constant 0 : i8
  %c100 = arith.constant 100 : i8
  %c128 = arith.constant 128 : i8
  %r = scf.for unsigned %i = %c0 to %c100 step %c128 iter_args(%sum = %x) -> f64 : i8 {
    %next = arith.addf %sum, %x : f64
    scf.yield %next : f64
  }
  return %r : f64
}

// A parallel loop whose span wraps is erased too.
// EXPECT: () == 8
func.func @wide_parallel_span() -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %low = arith.constant -0x4000000000000000 : index
  %high = arith.constant 0x4000000000000000 : index
  %step = arith.constant 0x1000000000000000 : index
  %trips = scf.parallel (%i) = (%low) to (%high) step (%step) init(%zero) -> i64 {
    scf.reduce(%one : i64) {
    ^bb0(%a: i64, %b: i64):
      %sum = arith.addi %a, %b : i64
      scf.reduce.return %sum : i64
    }
  }
  return %trips : i64
}

// The branch becomes a select between tensors of different sizes.
// EXPECT: ([1.0, 2, 3], [5.0], True) == [1, 2, 3]
// EXPECT: vjp ([1.0, 2, 3], [5.0], False, [7.0]) == [5], [0, 0, 0], [7]
func.func @two_sizes(%a: tensor<?xf64>, %b: tensor<?xf64>, %c: i1) -> tensor<?xf64> {
  %r = scf.if %c -> tensor<?xf64> {
    scf.yield %a : tensor<?xf64>
  } else {
    scf.yield %b : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}

// So does the outer of two nested branches.
// EXPECT: ([1.0, 2, 3], [5.0], True, True, 0.0) == [1, 2, 3], 1
func.func @two_sizes_nested(%a: tensor<?xf64>, %b: tensor<?xf64>, %c: i1, %d: i1, %x: f64) -> (tensor<?xf64>, f64) {
  %r:2 = scf.if %c -> (tensor<?xf64>, f64) {
    %inner = scf.if %d -> f64 {
      %power = math.exp %x : f64
      scf.yield %power : f64
    } else {
      scf.yield %x : f64
    }
    scf.yield %a, %inner : tensor<?xf64>, f64
  } else {
    scf.yield %b, %x : tensor<?xf64>, f64
  }
  return %r#0, %r#1 : tensor<?xf64>, f64
}

// When the cast is folded, writes are paired with outputs by their order.
// EXPECT: ([2.0, 3], [5.0]) == [5, 3], [2, 5]
func.func @writes_out_of_order_after_cast(%x: tensor<2xf64>, %v: tensor<1xf64>) -> (tensor<?xf64>, tensor<?xf64>) {
  %loose = tensor.cast %x : tensor<2xf64> to tensor<?xf64>
  %c0 = arith.constant 0 : index
  %r:2 = scf.forall (%i) in (2) shared_outs(%first = %loose, %second = %loose) -> (tensor<?xf64>, tensor<?xf64>) {
    %old = tensor.extract_slice %x[%i] [1] [1] : tensor<2xf64> to tensor<1xf64>
    %at_start = arith.cmpi eq, %i, %c0 : index
    %a = arith.select %at_start, %v, %old : tensor<1xf64>
    %b = arith.select %at_start, %old, %v : tensor<1xf64>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %b into %second[%i] [1] [1] : tensor<1xf64> into tensor<?xf64>
      tensor.parallel_insert_slice %a into %first[%i] [1] [1] : tensor<1xf64> into tensor<?xf64>
    }
  }
  return %r#0, %r#1 : tensor<?xf64>, tensor<?xf64>
}

// A loop of one trip is replaced by its writes, in their order.
// EXPECT: ([2.0, 3], [5.0]) == [5, 3], [2, 5]
func.func @writes_out_of_order_in_one_trip(%x: tensor<2xf64>, %v: tensor<1xf64>) -> (tensor<2xf64>, tensor<2xf64>) {
  %r:2 = scf.forall (%i) in (1) shared_outs(%first = %x, %second = %x) -> (tensor<2xf64>, tensor<2xf64>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %v into %second[1] [1] [1] : tensor<1xf64> into tensor<2xf64>
      tensor.parallel_insert_slice %v into %first[0] [1] [1] : tensor<1xf64> into tensor<2xf64>
    }
  }
  return %r#0, %r#1 : tensor<2xf64>, tensor<2xf64>
}

// And it gets a result for each write.
// EXPECT: ([2.0, 3, 4], [5.0]) == [5, 3, 5]
func.func @two_writes_in_one_trip(%x: tensor<3xf64>, %v: tensor<1xf64>) -> tensor<3xf64> {
  %r = scf.forall (%i) in (1) shared_outs(%out = %x) -> tensor<3xf64> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %v into %out[0] [1] [1] : tensor<1xf64> into tensor<3xf64>
      tensor.parallel_insert_slice %v into %out[2] [1] [1] : tensor<1xf64> into tensor<3xf64>
    }
  }
  return %r : tensor<3xf64>
}

// A write is erased because its source is an output that nothing uses.
// EXPECT: ([2.0], [7.0, 8]) == [2, 2]
func.func @output_as_source(%v: tensor<1xf64>, %x: tensor<2xf64>) -> tensor<2xf64> {
  %r:2 = scf.forall (%i) in (2) shared_outs(%source = %v, %out = %x) -> (tensor<1xf64>, tensor<2xf64>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %source into %out[%i] [1] [1] : tensor<1xf64> into tensor<2xf64>
    }
  }
  return %r#1 : tensor<2xf64>
}

// The cast is folded into the loop, as if the carried tensor kept its size.
// EXPECT: ([1.0, 2], 2) == [1, 2] * 4
func.func @grows_after_cast(%x: tensor<2xf64>, %n: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %loose = tensor.cast %x : tensor<2xf64> to tensor<?xf64>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %loose) -> tensor<?xf64> {
    %doubled = tensor.concat dim(0) %t, %t : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xf64>
    scf.yield %doubled : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}
