// RUN: %expect %s

// EXPECT: ([1.0, 2.0], [3.0, 4.0]) == [2, 4], [6, 8]
func.func @doubled(%p: tensor<2xf64>, %t: tensor<2xf64>) -> (tensor<2xf64>, tensor<2xf64>) {
  %two = arith.constant dense<2.0> : tensor<2xf64>
  %d = tad.make_dual %p, %t level 0 : tensor<2xf64>
  %y = arith.mulf %d, %two : tensor<2xf64>
  %y0, %dy = tad.unpack_dual %y level 0 : tensor<2xf64>
  return %y0, %dy : tensor<2xf64>, tensor<2xf64>
}

// EXPECT: (0.5, 2.0, 3.0) == 3 * exp(0.5), 2 * exp(0.5)
func.func @nested(%p: f64, %t: f64, %u: f64) -> (f64, f64) {
  %inner = tad.make_dual %p, %t level 1 : f64
  %outer = tad.make_dual %inner, %u level 2 : f64
  %y = math.exp %outer : f64
  %primal, %second = tad.unpack_dual %y level 2 : f64
  %value, %first = tad.unpack_dual %primal level 1 : f64
  return %second, %first : f64, f64
}

// EXPECT: (5.0, 2.0, 3.0) == 2 * 2 * 5, 2 * 3 * 5
func.func @dual_tangent(%p: f64, %t: f64, %u: f64) -> (f64, f64) {
  %two = arith.constant 2.0 : f64
  %tangent = tad.make_dual %t, %u level 1 : f64
  %d = tad.make_dual %p, %tangent level 2 : f64
  %y = math.powf %d, %two : f64
  %primal, %dy = tad.unpack_dual %y level 2 : f64
  %second, %mixed = tad.unpack_dual %dy level 1 : f64
  return %second, %mixed : f64, f64
}

// EXPECT: (2.0, 3.0, 5.0, 7.0) == 7 * 2, 3 * 5
func.func @side_by_side(%p: f64, %t: f64, %q: f64, %u: f64) -> (f64, f64) {
  %a = tad.make_dual %p, %t level 0 : f64
  %b = tad.make_dual %q, %u level 1 : f64
  %y = arith.mulf %a, %b : f64
  %primal, %high = tad.unpack_dual %y level 1 : f64
  %value, %low = tad.unpack_dual %primal level 0 : f64
  return %high, %low : f64, f64
}

// Detaching from one level leaves the other's tangent, and makes that a constant too.
// EXPECT: (0.5, 2.0, 3.0) == 3 * exp(0.5), 0, 0, 0, 2 * exp(0.5)
func.func @detach_one(%p: f64, %t: f64, %u: f64) -> (f64, f64, f64, f64, f64) {
  %inner = tad.make_dual %p, %t level 1 : f64
  %outer = tad.make_dual %inner, %u level 2 : f64
  %y = math.exp %outer : f64
  %a = tad.detach %y level 1 : f64
  %a0, %a2 = tad.unpack_dual %a level 2 : f64
  %a00, %a1 = tad.unpack_dual %a0 level 1 : f64
  %a20, %a21 = tad.unpack_dual %a2 level 1 : f64
  %b = tad.detach %y level 2 : f64
  %b0, %b2 = tad.unpack_dual %b level 2 : f64
  %b00, %b1 = tad.unpack_dual %b0 level 1 : f64
  return %a2, %a1, %a21, %b2, %b1 : f64, f64, f64, f64, f64
}

// An exit may stand in a nested block.
// EXPECT: (2.0) == 1 + 4 + 12
func.func @exit_in_loop(%x: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %d = tad.make_dual %x, %one level 1 : f64
  %end:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%power = %d, %sum = %zero) -> (f64, f64) {
    %p, %slope = tad.unpack_dual %power level 1 : f64
    %total = arith.addf %sum, %slope : f64
    %next = arith.mulf %power, %d : f64
    scf.yield %next, %total : f64, f64
  }
  return %end#1 : f64
}

// EXPECT: jvp (2.0, 5, 1.0) == 32, 80
// EXPECT: jvp jvp:wrt=0 (2.0, 5, 1.0, 1.0) == 32, 80, 80, 160
// EXPECT: vmap ([2.0, 3.0], [5, 2]) == [32, 9]
func.func @recursive_power(%x: f64, %n: i64) -> f64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %one = arith.constant 1.0 : f64
  %done = arith.cmpi eq, %n, %c0 : i64
  %y = scf.if %done -> f64 {
    scf.yield %one : f64
  } else {
    %m = arith.subi %n, %c1 : i64
    %rest = func.call @recursive_power(%x, %m) : (f64, i64) -> f64
    %product = arith.mulf %x, %rest : f64
    scf.yield %product : f64
  }
  return %y : f64
}

// d/dx [x · d/dy (x y²) at y = x], with the inner derivative in each mode. Mixing
// up the two perturbations would give another number.
// EXPECT: grad (3.0) == 54
// EXPECT: jvp (3.0, 1.0) == 54, 54
func.func @inner_forward(%x: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %y = tad.make_dual %x, %one level 1 : f64
  %square = arith.mulf %y, %y : f64
  %f = arith.mulf %x, %square : f64
  %value, %slope = tad.unpack_dual %f level 1 : f64
  %result = arith.mulf %x, %slope : f64
  return %result : f64
}

// EXPECT: grad (3.0) == 54
// EXPECT: jvp (3.0, 1.0) == 54, 54
func.func @inner_reverse(%x: f64) -> f64 {
  %y = tad.watch %x level 1 : f64
  %square = arith.mulf %y, %y : f64
  %f = arith.mulf %x, %square : f64
  %slope = tad.backward %f wrt %y level 1 : f64 -> f64
  %result = arith.mulf %x, %slope : f64
  return %result : f64
}

// A tangent that has left its level is a constant in it: this is (x² + 3x)′ times x′.
// EXPECT: ([1.0, 2.0]) == [5, 7]
func.func @tangent_as_a_factor(%x: tensor<2xf64>) -> tensor<2xf64> {
  %ones = arith.constant dense<1.0> : tensor<2xf64>
  %d = tad.make_dual %x, %ones level 1 : tensor<2xf64>
  %y = linalg.map ins(%d : tensor<2xf64>) outs(%x : tensor<2xf64>) (%e: f64, %out: f64) {
    %square = arith.mulf %e, %e : f64
    %once = arith.addf %square, %e : f64
    %twice = arith.addf %once, %e : f64
    linalg.yield %twice : f64
  }
  %z = arith.addf %y, %d : tensor<2xf64>
  %z0, %dz = tad.unpack_dual %z level 1 : tensor<2xf64>
  %w = arith.mulf %dz, %d : tensor<2xf64>
  %w0, %dw = tad.unpack_dual %w level 1 : tensor<2xf64>
  return %dw : tensor<2xf64>
}
