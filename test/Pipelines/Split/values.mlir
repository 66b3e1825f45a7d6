// Forward and then backward give what mode=vjp does, and so do their derivatives and batches.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -m harness.pipelines.split %s

!V = tensor<?xf64>

// An integer result has no cotangent, and an unused argument has a gradient of its own size.
// SPLIT: ([1.0, 2.0], 3, [4.0, 5.0, 6.0]) ([0.5, -1.0], 7, [0.0, 0.0, 1.0])
// SPLIT: wrt=2,0 ([1.0], 3, [4.0, 5.0, 6.0])
func.func @mixed(%x: !V, %n: i64, %unused: !V) -> (i64, !V, !V) {
  %y = math.exp %x : !V
  %twice = arith.addi %n, %n : i64
  return %twice, %y, %x : i64, !V, !V
}

// The tapes have room to spare, and the examples of the batch take different numbers of trips.
// SPLIT: (1.5, [1.0, 2.0]) (4.0, [0.5, 3.0])
// SPLIT: (30.0, [1.0, 2.0])
func.func @until(%x: f64, %v: !V) -> (f64, !V) {
  %limit = arith.constant 10.0 : f64
  %r:2 = scf.while (%a = %x, %w = %v) : (f64, !V) -> (f64, !V) {
    %goes_on = arith.cmpf olt, %a, %limit : f64
    scf.condition(%goes_on) %a, %w : f64, !V
  } do {
  ^bb0(%a: f64, %w: !V):
    %b = arith.mulf %a, %x : f64
    %s = math.sin %w : !V
    scf.yield %b, %s : f64, !V
  }
  return %r#0, %r#1 : f64, !V
}

// SPLIT: (0.7, 4) (0.3, 2)
func.func @triangle(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> f64 {
    %inner = scf.for %j = %c0 to %i step %c1 iter_args(%b = %a) -> f64 {
      %c = math.cos %b : f64
      scf.yield %c : f64
    }
    %next = arith.mulf %inner, %x : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// The branch that is not taken has a residual too.
// SPLIT: (False, [[1.0, 2.0], [0.5, 0.1]]) (True, [[0.3, 0.2], [0.5, 0.1]])
func.func @branch(%flag: i1, %m: tensor<2x2xf64>) -> tensor<2x2xf64> {
  %y = scf.if %flag -> tensor<2x2xf64> {
    %square = linalg.matmul ins(%m, %m : tensor<2x2xf64>, tensor<2x2xf64>) outs(%m : tensor<2x2xf64>) -> tensor<2x2xf64>
    %s = math.sin %square : tensor<2x2xf64>
    scf.yield %s : tensor<2x2xf64>
  } else {
    %e = math.exp %m : tensor<2x2xf64>
    scf.yield %e : tensor<2x2xf64>
  }
  return %y : tensor<2x2xf64>
}

// SPLIT: ([0.7, 0.1], 10) ([0.3, 0.2], 10)
func.func @checkpointed(%x: !V, %n: index) -> !V {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> !V {
    %b = math.cos %a : !V
    scf.yield %b : !V
  } {tad.checkpoint}
  return %y : !V
}

func.func private @round(%x: f64) -> f64 {
  %y = math.round %x : f64
  return %y : f64
}
func.func private @round_forward(%x: f64) -> (f64, f64) {
  %y = math.round %x : f64
  %slope = math.cos %x : f64
  return %y, %slope : f64, f64
}
func.func private @round_backward(%slope: f64, %seed: f64) -> f64 {
  %gradient = arith.mulf %slope, %seed : f64
  return %gradient : f64
}

// SPLIT: (1.3) (2.6)
func.func @custom(%x: f64) -> f64 {
  %r = tad.custom_call @round(%x) forward @round_forward backward @round_backward : (f64) -> f64
  %y = arith.mulf %r, %x : f64
  return %y : f64
}

// Both functions of libm are external: the rule is `hypot(x, seed)`.
func.func private @j0(f64) -> f64
func.func private @hypot(f64, f64) -> f64
func.func private @j0_forward(%x: f64) -> (f64, f64) {
  %y = call @j0(%x) : (f64) -> f64
  return %y, %x : f64, f64
}

// SPLIT: (1.3)
func.func @external(%x: f64) -> f64 {
  %y = tad.custom_call @j0(%x) forward @j0_forward backward @hypot : (f64) -> f64
  return %y : f64
}

// SPLIT: sparse=0 ([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], [2, 0, 2])
func.func @lookup(%table: tensor<?x2xf64>, %ids: tensor<?xi64>) -> tensor<?x2xf64> {
  %rows = tad.embedding %table[%ids] : tensor<?x2xf64>, tensor<?xi64> -> tensor<?x2xf64>
  %y = math.sin %rows : tensor<?x2xf64>
  return %y : tensor<?x2xf64>
}

// Zero wins over the infinite slope of the root.
// SPLIT: (0.0)
func.func @masked(%x: f64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %root = math.sqrt %x : f64
  %positive = arith.cmpf ogt, %x, %zero : f64
  %y = arith.select %positive, %root, %x : f64
  return %y : f64
}
