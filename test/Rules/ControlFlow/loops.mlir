// RUN: %expect %s

// EXPECT: grad (3.0) == 108
// EXPECT: jvp (3.0, 1.0) == 81, 108
// EXPECT: grad grad (3.0) == 108
// EXPECT: grad jvp (3.0, 1.0) == 108, 108
// EXPECT: grad (60.0) == 1
// EXPECT: grad vmap ([3.0, 60.0, 1.1]) == [108, 1, 42 * 1.1**41]
// EXPECT: grad grad vmap ([3.0, 60.0, 1.1]) == [108, 0, 42 * 41 * 1.1**40]
// EXPECT: vmap vjp ([3.0, 60.0], [1.0, 1.0]) == [81, 60], [108, 1]
func.func @grow(%x: f64) -> f64 {
  %limit = arith.constant 50.0 : f64
  %end = scf.while (%v = %x) : (f64) -> f64 {
    %small = arith.cmpf olt, %v, %limit : f64
    scf.condition(%small) %v : f64
  } do {
  ^bb0(%v: f64):
    %next = arith.mulf %v, %x : f64
    scf.yield %next : f64
  }
  return %end : f64
}

// EXPECT: grad (2.0, 2, 10, 3) == 45
// EXPECT: grad (2.0, 6, 2, 1) == 1
// EXPECT: grad grad (2.0, 2, 10, 3) == 52
// EXPECT: grad (2.0, -100, 127, 120) == 12 - 100
// EXPECT: grad vmap ([2.0, 2.0, 2.0], [2, 6, 1], [10, 2, 2], [3, 1, 1]) == [45, 1, 4]
func.func @range(%x: f64, %lo: i32, %hi: i32, %step: i32) -> f64 {
  %end = scf.for %i = %lo to %hi step %step iter_args(%v = %x) -> f64 : i32 {
    %term = arith.sitofp %i : i32 to f64
    %next = math.fma %v, %x, %term : f64
    scf.yield %next : f64
  }
  return %end : f64
}

// The span of a narrow counter does not fit its signed type.
// EXPECT: grad (2.0, -100, 100) == 5 * 2**4
func.func @narrow(%x: f64, %lo: i8, %hi: i8) -> f64 {
  %step = arith.constant 50 : i8
  %end = scf.for %i = %lo to %hi step %step iter_args(%v = %x) -> f64 : i8 {
    %next = arith.mulf %v, %x : f64
    scf.yield %next : f64
  }
  return %end : f64
}

// EXPECT: grad (2.0, -56) == 5 * 2**4
func.func @unsigned(%x: f64, %hi: i8) -> f64 {
  %lo = arith.constant 0 : i8
  %step = arith.constant 50 : i8
  %end = scf.for unsigned %i = %lo to %hi step %step iter_args(%v = %x) -> f64 : i8 {
    %next = arith.mulf %v, %x : f64
    scf.yield %next : f64
  }
  return %end : f64
}

// Constant trip counts of none and one.
// EXPECT: grad (3.0) == 7
// EXPECT: jvp (3.0, 1.0) == 13, 7
func.func @few_trips(%x: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f64
  %never = scf.for %i = %c0 to %c0 step %c1 iter_args(%v = %x) -> f64 {
    scf.yield %one : f64
  }
  %once = scf.for %i = %c0 to %c1 step %c1 iter_args(%v = %one) -> f64 {
    %next = math.fma %x, %x, %v : f64
    scf.yield %next : f64
  }
  %y = arith.addf %never, %once : f64
  return %y : f64
}

// The derivative reaches the first value only on the third trip.
// EXPECT: grad (2.0, 2) == 0
// EXPECT: grad (2.0, 3) == 4
func.func @delayed(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f64
  %end:3 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %one, %b = %one, %c = %one) -> (f64, f64, f64) {
    %square = arith.mulf %x, %x : f64
    scf.yield %b, %c, %square : f64, f64, f64
  }
  return %end#0 : f64
}

// A carried tensor that doubles in length: the product of (1 + x^(2^i)).
// EXPECT: value_and_grad (2.0, 3) == 255, 769
// EXPECT: grad grad (2.0, 2) == 14
// EXPECT: grad vmap ([2.0, 2.0], [3, 1]) == [769, 1]
func.func @lengthening(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : tensor<1xf64>
  %zero = arith.constant dense<0.0> : tensor<f64>
  %start = tensor.cast %ones : tensor<1xf64> to tensor<?xf64>
  %end:2 = scf.for %i = %c0 to %n step %c1 iter_args(%terms = %start, %power = %x) -> (tensor<?xf64>, f64) {
    %size = tensor.dim %terms, %c0 : tensor<?xf64>
    %powers = tensor.splat %power[%size] : tensor<?xf64>
    %higher = arith.mulf %terms, %powers : tensor<?xf64>
    %all = tensor.concat dim(0) %terms, %higher : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xf64>
    %square = arith.mulf %power, %power : f64
    scf.yield %all, %square : tensor<?xf64>, f64
  }
  %total = linalg.reduce { arith.addf } ins(%end#0 : tensor<?xf64>) outs(%zero : tensor<f64>) dimensions = [0]
  %y = tensor.extract %total[] : tensor<f64>
  return %y : f64
}

// A while in a switch in a for: x^(1 + 0 + 1 + 2), with case 1 adding nothing.
// EXPECT: grad (2.0, 4) == 6 * 2**5
// EXPECT: grad grad (2.0, 4) == 30 * 2**4
// EXPECT: hessian (2.0, 4) == 30 * 2**4
// EXPECT: grad vmap ([2.0, 3.0], [4, 3]) == [6 * 2**5, 27]
func.func @nested(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = scf.for %i = %c0 to %n step %c1 iter_args(%v = %x) -> f64 {
    %next = scf.index_switch %i -> f64
    case 1 {
      scf.yield %v : f64
    }
    default {
      %inner:2 = scf.while (%k = %c0, %w = %v) : (index, f64) -> (f64, index) {
        %more = arith.cmpi slt, %k, %i : index
        scf.condition(%more) %w, %k : f64, index
      } do {
      ^bb0(%w: f64, %k: index):
        %product = scf.execute_region -> f64 {
          %p = arith.mulf %w, %x : f64
          scf.yield %p : f64
        }
        %count = arith.addi %k, %c1 : index
        scf.yield %count, %product : index, f64
      }
      scf.yield %inner#0 : f64
    }
    scf.yield %next : f64
  }
  return %end : f64
}

// What a loop reads from memory is stored, since it may have changed by the way back.
// EXPECT: value_and_grad (1.0) == 24, 24
func.func @with_effects(%x: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1.0 : f64
  %counter = memref.alloca() : memref<f64>
  memref.store %one, %counter[] : memref<f64>
  %end = scf.for %i = %c0 to %c4 step %c1 iter_args(%v = %x) -> f64 {
    %factor = memref.load %counter[] : memref<f64>
    %more = arith.addf %factor, %one : f64
    memref.store %more, %counter[] : memref<f64>
    %next = arith.mulf %v, %factor : f64
    scf.yield %next : f64
  } {tad.checkpoint}
  return %end : f64
}

// EXPECT: grad (1.01, 0) == 1
// EXPECT: grad (1.01, 1) == 2 * 1.01
// EXPECT: grad (1.01, 49) == 50 * 1.01**49
// EXPECT: grad (1.01, 50) == 51 * 1.01**50
// EXPECT: grad grad (1.01, 50) == 51 * 50 * 1.01**49
// EXPECT: grad jvp (1.01, 50, 1.0) == 51 * 1.01**50, 51 * 50 * 1.01**49
// EXPECT: grad vmap ([1.01, 2.0], [50, 3]) == [51 * 1.01**50, 32]
func.func @checkpointed(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = scf.for %i = %c0 to %n step %c1 iter_args(%v = %x) -> f64 {
    %next = arith.mulf %v, %x : f64
    scf.yield %next : f64
  } {tad.checkpoint}
  return %end : f64
}

// The remainder is invariant, but must not run unless the loop does.
// EXPECT: grad:wrt=0 (2.0, 7, 0) == 1
// EXPECT: grad:wrt=0 (2.0, 7, 4) == 81
func.func @remainder_by_the_trips(%x: f64, %k: i64, %n: i64) -> f64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%product = %x) -> f64 : i64 {
    %left = arith.remsi %k, %n : i64
    %factor = arith.sitofp %left : i64 to f64
    %next = arith.mulf %product, %factor : f64
    scf.yield %next : f64
  }
  return %y : f64
}
