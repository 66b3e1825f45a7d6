// A custom rule holds at every order, in both modes, after inlining and in a batch.

// RUN: %expect %s
// RUN: tensor-opt %s --inline -o %t && tensor-run %t --function=rounded_square --derive= --derive= --input=1.3 | FileCheck %s
// CHECK: 2.0

func.func private @cube(%x: f64) -> f64 {
  %three = arith.constant 3 : i32
  %y = math.fpowi %x, %three : f64, i32
  return %y : f64
}

func.func private @cube_forward(%x: f64) -> (f64, f64) {
  %three = arith.constant 3.0 : f64
  %y = call @cube(%x) : (f64) -> f64
  %square = arith.mulf %x, %x : f64
  %slope = arith.mulf %three, %square : f64
  return %y, %slope : f64, f64
}

func.func private @scale(%slope: f64, %cotangent: f64) -> f64 {
  %gradient = arith.mulf %slope, %cotangent : f64
  return %gradient : f64
}

func.func private @cube_jvp(%x: f64, %y: f64, %dx: f64) -> f64 {
  %again, %slope = call @cube_forward(%x) : (f64) -> (f64, f64)
  %dy = call @scale(%slope, %dx) : (f64, f64) -> f64
  return %dy : f64
}

// EXPECT: jvp jvp:wrt=0 (5.0, 1.0, 1.0) == 125, 75, 75, 30
// EXPECT: grad grad (5.0) == 30
func.func @with_jvp(%x: f64) -> f64 {
  %y = tad.custom_call @cube(%x) jvp @cube_jvp : (f64) -> f64
  return %y : f64
}

// EXPECT: jvp (2.0, 1.0) == 8, 12
// EXPECT: vmap jvp ([2.0, 3.0], [1.0, 2.0]) == [8, 27], [12, 54]
// EXPECT: vmap vjp ([2.0, 3.0], [1.0, 2.0]) == [8, 27], [12, 54]
func.func @with_vjp(%x: f64) -> f64 {
  %y = tad.custom_call @cube(%x) forward @cube_forward backward @scale : (f64) -> f64
  return %y : f64
}

// EXPECT: grad grad (2.0) == 48
// EXPECT: hessian (2.0) == 48
func.func @times_custom(%x: f64) -> f64 {
  %c = call @with_vjp(%x) : (f64) -> f64
  %y = arith.mulf %x, %c : f64
  return %y : f64
}

func.func private @round(%x: f64) -> f64 {
  %y = math.round %x : f64
  return %y : f64
}

func.func private @straight_through(%x: f64, %y: f64, %dx: f64) -> f64 {
  return %dx : f64
}

// EXPECT: grad grad (1.3) == 2
// EXPECT: vmap vjp vjp:wrt=0 ([1.3, 2.8], [1.0, 1.0], [0.0, 0.0], [1.0, 1.0]) == [1, 9], [2, 6], [2, 2]
func.func @rounded_square(%x: f64) -> f64 {
  %r = tad.custom_call @round(%x) jvp @straight_through : (f64) -> f64
  %y = arith.mulf %r, %r : f64
  return %y : f64
}

// The stable form of softplus has kinks at 0 that the function has not.
func.func private @stable_softplus(%x: f64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %size = math.absf %x : f64
  %opposite = arith.negf %size : f64
  %power = math.exp %opposite : f64
  %tail = math.log1p %power : f64
  %ramp = arith.maximumf %x, %zero : f64
  %y = arith.addf %ramp, %tail : f64
  return %y : f64
}

func.func private @softplus_jvp(%x: f64, %y: f64, %dx: f64) -> f64 {
  %log_slope = arith.subf %x, %y : f64
  %slope = math.exp %log_slope : f64
  %dy = arith.mulf %slope, %dx : f64
  return %dy : f64
}

// This is logaddexp(x, 0).
// EXPECT: grad value_and_grad (-950.0) == 0, 0
// EXPECT: grad value_and_grad (850.0) == 1, 0
func.func @softplus(%x: f64) -> f64 {
  %y = tad.custom_call @stable_softplus(%x) jvp @softplus_jvp : (f64) -> f64
  return %y : f64
}

// EXPECT: grad value_and_grad (0.0) == 0.5, -0.25
func.func @log_sigmoid(%x: f64) -> f64 {
  %opposite = arith.negf %x : f64
  %s = call @softplus(%opposite) : (f64) -> f64
  %y = arith.negf %s : f64
  return %y : f64
}

// The C library's Bessel functions, whose rules call them again.
func.func private @j0(f64) -> f64
func.func private @j1(f64) -> f64

func.func private @j0_jvp(%x: f64, %y: f64, %dx: f64) -> f64 {
  %next = tad.custom_call @j1(%x) jvp @j1_jvp : (f64) -> f64
  %product = arith.mulf %next, %dx : f64
  %dy = arith.negf %product : f64
  return %dy : f64
}

func.func private @j1_jvp(%x: f64, %y: f64, %dx: f64) -> f64 {
  %previous = tad.custom_call @j0(%x) jvp @j0_jvp : (f64) -> f64
  %ratio = arith.divf %y, %x : f64
  %slope = arith.subf %previous, %ratio : f64
  %dy = arith.mulf %slope, %dx : f64
  return %dy : f64
}

// EXPECT: grad value_and_grad (1.0) == -0.4400505857449335, 0.4400505857449335 - 0.7651976865579666
// EXPECT: vmap vjp ([1.0, 1.0], [1.0, 2.0]) == [0.7651976865579666] * 2, [-0.4400505857449335, -0.880101171489867]
func.func @bessel(%x: f64) -> f64 {
  %y = tad.custom_call @j0(%x) jvp @j0_jvp : (f64) -> f64
  return %y : f64
}

// A rule with a loop in it, on dynamic tensors: the transpose of a running sum.
func.func private @identity(%x: tensor<?xf64>) -> tensor<?xf64> {
  return %x : tensor<?xf64>
}

func.func private @running_sum(%x: tensor<?xf64>) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %n = tensor.dim %x, %c0 : tensor<?xf64>
  %empty = tensor.empty(%n) : tensor<?xf64>
  %end:2 = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero, %sums = %empty) -> (f64, tensor<?xf64>) {
    %term = tensor.extract %x[%i] : tensor<?xf64>
    %total = arith.addf %sum, %term : f64
    %next = tensor.insert %total into %sums[%i] : tensor<?xf64>
    scf.yield %total, %next : f64, tensor<?xf64>
  }
  return %end#1 : tensor<?xf64>
}

// EXPECT: vjp ([0.0, 0.0, 0.0], [1.0, 2.0, 4.0]) == [0, 0, 0], [1, 3, 7]
// EXPECT: jvp ([0.0, 0.0, 0.0], [1.0, 2.0, 4.0]) == [0, 0, 0], [7, 6, 4]
func.func @looping_rule(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = tad.custom_call @identity(%x) forward @identity backward @running_sum : (tensor<?xf64>) -> tensor<?xf64>
  return %y : tensor<?xf64>
}

// EXPECT: vjp ([1.0, 2.0], [1.0, 1.0]) == [1, 8], [3, 12]
// EXPECT: jvp ([1.0, 2.0], [1.0, 1.0]) == [1, 8], [3, 12]
func.func @in_a_body(%x: tensor<2xf64>) -> tensor<2xf64> {
  %y = linalg.map ins(%x : tensor<2xf64>) outs(%x : tensor<2xf64>) (%e: f64, %out: f64) {
    %c = func.call @with_vjp(%e) : (f64) -> f64
    linalg.yield %c : f64
  }
  return %y : tensor<2xf64>
}

func.func private @pair(%x: f64) -> (f64, f64) {
  return %x, %x : f64, f64
}

func.func private @pair_jvp(%x: f64, %a: f64, %b: f64, %dx: f64) -> (f64, f64) {
  %limit = arith.constant 50.0 : f64
  %slope, %db = scf.while (%v = %x, %dv = %dx) : (f64, f64) -> (f64, f64) {
    %small = arith.cmpf olt, %v, %limit : f64
    scf.condition(%small) %v, %dv : f64, f64
  } do {
  ^bb0(%v: f64, %dv: f64):
    %next = arith.mulf %v, %x : f64
    %dnext = arith.mulf %dv, %v : f64
    scf.yield %next, %dnext : f64, f64
  }
  %da = arith.mulf %dx, %slope : f64
  return %da, %db : f64, f64
}

// The rule's loop gives a slope that is needed, and a tangent that is not.
// EXPECT: grad (3.0) == 81
func.func @first_of_pair(%x: f64) -> f64 {
  %y:2 = tad.custom_call @pair(%x) jvp @pair_jvp : (f64) -> (f64, f64)
  return %y#0 : f64
}

func.func private @cube_forward_vector(%x: f64) -> (f64, vector<2xf64>) {
  %y, %slope = call @cube_forward(%x) : (f64) -> (f64, f64)
  %slopes = vector.broadcast %slope : f64 to vector<2xf64>
  return %y, %slopes : f64, vector<2xf64>
}

func.func private @scale_by_vector(%slopes: vector<2xf64>, %cotangent: f64) -> f64 {
  %slope = vector.extract %slopes[0] : f64 from vector<2xf64>
  %gradient = arith.mulf %slope, %cotangent : f64
  return %gradient : f64
}

// No batch holds such a residual.
// EXPECT: vmap vjp ([2.0, 3.0], [1.0, 2.0]) == [8, 27], [12, 54]
func.func @vector_residual(%x: f64) -> f64 {
  %y = tad.custom_call @cube(%x) forward @cube_forward_vector backward @scale_by_vector : (f64) -> f64
  return %y : f64
}
