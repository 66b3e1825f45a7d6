// Masks, ties, zeros and singular points.

// RUN: %expect %s

#each = affine_map<(i) -> (i)>
#all = affine_map<(i) -> ()>
!vector = tensor<?xf64>

func.func private @sum(%x: !vector) -> f64 {
  %zero = arith.constant dense<0.0> : tensor<f64>
  %total = linalg.reduce { arith.addf } ins(%x : !vector) outs(%zero : tensor<f64>) dimensions = [0]
  %y = tensor.extract %total[] : tensor<f64>
  return %y : f64
}

func.func private @like(%x: !vector, %value: f64) -> !vector {
  %filled = linalg.fill ins(%value : f64) outs(%x : !vector) -> !vector
  return %filled : !vector
}

// EXPECT: grad:wrt=1 ([0.0, 3.0], [2.0, 2.0]) == [0, 9 * log(3)]
// EXPECT: hessian:wrt=1 ([0.0], [3.0]) == [[0]]
// EXPECT: grad:wrt=0 ([0.0, 0.0, -2.0], [0.0, 1.0, 3.0]) == [0, 1, 12]
func.func @powers(%b: !vector, %p: !vector) -> f64 {
  %terms = math.powf %b, %p : !vector
  %y = call @sum(%terms) : (!vector) -> f64
  return %y : f64
}

// EXPECT: grad ([0.0, 0.0]) == [0, 0]
// EXPECT: grad ([3.0, 4.0]) == [0.6, 0.8]
func.func @norm(%x: !vector) -> f64 {
  %squares = arith.mulf %x, %x : !vector
  %total = call @sum(%squares) : (!vector) -> f64
  %y = math.sqrt %total : f64
  return %y : f64
}

// EXPECT: grad ([0.0, 0.0]) == [0, 0]
func.func @squared_norm(%x: !vector) -> f64 {
  %length = call @norm(%x) : (!vector) -> f64
  %y = arith.mulf %length, %length : f64
  return %y : f64
}

// EXPECT: grad ([-9.0, 16.0]) == [0, 0.125]
// EXPECT: jvp ([-9.0, 16.0], [1.0, 0.0]) == 4, 0
// EXPECT: jvp ([-9.0, 16.0], [0.0, 1.0]) == 4, 0.125
// EXPECT: hessian ([-9.0, 16.0]) == [[0, 0], [0, -1 / 256]]
func.func @masked_root(%x: !vector) -> f64 {
  %zero = arith.constant 0.0 : f64
  %zeros = call @like(%x, %zero) : (!vector, f64) -> !vector
  %positive = arith.cmpf ogt, %x, %zeros : !vector
  %roots = math.sqrt %x : !vector
  %terms = arith.select %positive, %roots, %zeros : tensor<?xi1>, !vector
  %y = call @sum(%terms) : (!vector) -> f64
  return %y : f64
}

// EXPECT: grad ([0.0, 900.0]) == [1, 3]
func.func @masked_overflow(%x: !vector) -> f64 {
  %three = arith.constant 3.0 : f64
  %five = arith.constant 5.0 : f64
  %terms = linalg.map ins(%x : !vector) outs(%x : !vector) (%e: f64, %out: f64) {
    %small = arith.cmpf olt, %e, %five : f64
    %power = math.exp %e : f64
    %triple = arith.mulf %three, %e : f64
    %term = arith.select %small, %power, %triple : f64
    linalg.yield %term : f64
  }
  %y = call @sum(%terms) : (!vector) -> f64
  return %y : f64
}

// EXPECT: grad ([0.0, 8.0]) == [0, 0.125]
// EXPECT: grad:strong-zeros=off ([0.0, 8.0]) == [nan, 0.125]
// EXPECT: grad:strong-zeros=check ([0.0, 8.0]) == [0, 0.125]
// RUN: tensor-run %s --function=unused_element --derive=mode=grad --input=[0,8] --strong-zeros=check 2>&1 | FileCheck %s
// RUN: tensor-run %s --function=unused_element --derive=mode=grad --input=[1,8] --strong-zeros=check 2>&1 | count 1
func.func @unused_element(%x: !vector) -> f64 {
  %c1 = arith.constant 1 : index
  // CHECK: edges.mlir:[[@LINE+1]]:{{.*}} a zero met a non-finite factor
  %logs = math.log %x : !vector
  %y = tensor.extract %logs[%c1] : !vector
  return %y : f64
}

// EXPECT: grad ([4.0, -1.0, 4.0]) == [0.5, 0, 0.5]
// EXPECT: jvp ([4.0, -1.0, 4.0], [1.0, 10.0, 0.0]) == 4, 0.5
// EXPECT: grad ([-inf, -inf]) == [0.5, 0.5]
// EXPECT: grad ([1.0, nan]) == [0, 1]
func.func @max(%x: !vector) -> f64 {
  %lowest = arith.constant dense<0xFFF0000000000000> : tensor<f64>
  %top = linalg.reduce { arith.maximumf } ins(%x : !vector) outs(%lowest : tensor<f64>) dimensions = [0]
  %y = tensor.extract %top[] : tensor<f64>
  return %y : f64
}

// As JAX writes it, with a shift of 0 where the maximum is not finite.
// EXPECT: grad ([-inf, 0.0, log(3)]) == [0, 0.25, 0.75]
func.func @logsumexp(%x: !vector) -> f64 {
  %zero = arith.constant 0.0 : f64
  %top = call @max(%x) : (!vector) -> f64
  %finite = math.isfinite %top : f64
  %shift = arith.select %finite, %top, %zero : f64
  %shifts = call @like(%x, %shift) : (!vector, f64) -> !vector
  %shifted = arith.subf %x, %shifts : !vector
  %powers = math.exp %shifted : !vector
  %total = call @sum(%powers) : (!vector) -> f64
  %log = math.log %total : f64
  %y = arith.addf %log, %shift : f64
  return %y : f64
}

// EXPECT: grad (-inf, -inf, 6.0) == 0, 0, 1
func.func @nested_logsumexp(%a: f64, %b: f64, %c: f64) -> f64 {
  %first = tensor.from_elements %a, %b : tensor<2xf64>
  %inner = tensor.cast %first : tensor<2xf64> to !vector
  %ab = call @logsumexp(%inner) : (!vector) -> f64
  %second = tensor.from_elements %ab, %c : tensor<2xf64>
  %outer = tensor.cast %second : tensor<2xf64> to !vector
  %y = call @logsumexp(%outer) : (!vector) -> f64
  return %y : f64
}

// EXPECT: grad ([5.0, 0.0, -3.0]) == [0, -15, 0]
// EXPECT: grad ([0.0, 7.0, 0.0]) == [0, 0, 0]
// EXPECT: hessian ([0.0, 7.0, 0.0]) == [[0, 0, 7], [0, 0, 0], [7, 0, 0]]
func.func @product(%x: !vector) -> f64 {
  %one = arith.constant dense<1.0> : tensor<f64>
  %total = linalg.reduce { arith.mulf } ins(%x : !vector) outs(%one : tensor<f64>) dimensions = [0]
  %y = tensor.extract %total[] : tensor<f64>
  return %y : f64
}

// The sum of the cumulative product of [t, t + 3, t + 5].
// EXPECT: jvp jvp:wrt=0 (0.0, 1.0, 1.0) == 0, 19, 19, 18
// EXPECT: grad grad (0.0) == 18
func.func @cumulative_product(%t: f64) -> f64 {
  %offsets = arith.constant dense<[0.0, 3.0, 5.0]> : tensor<3xf64>
  %zero = arith.constant dense<0.0> : tensor<f64>
  %one = arith.constant dense<1.0> : tensor<f64>
  %end:2 = linalg.generic {indexing_maps = [#each, #all, #all], iterator_types = ["reduction"]}
      ins(%offsets : tensor<3xf64>) outs(%one, %zero : tensor<f64>, tensor<f64>) {
  ^bb0(%offset: f64, %product: f64, %sum: f64):
    %factor = arith.addf %t, %offset : f64
    %next = arith.mulf %product, %factor : f64
    %total = arith.addf %sum, %next : f64
    linalg.yield %next, %total : f64, f64
  } -> (tensor<f64>, tensor<f64>)
  %y = tensor.extract %end#1[] : tensor<f64>
  return %y : f64
}

// EXPECT: grad (0.0) == 0
// EXPECT: jvp (0.0, 1.0) == 0, 0
func.func @abs(%x: f64) -> f64 {
  %y = math.absf %x : f64
  return %y : f64
}

// EXPECT: grad (0.0) == 0
func.func @relu(%x: f64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %positive = arith.cmpf ogt, %x, %zero : f64
  %y = arith.select %positive, %x, %zero : f64
  return %y : f64
}

// EXPECT: grad (0.0, 0.0) == 0, 0
// EXPECT: jvp (0.0, 0.0, 1.0, 1.0) == 0, 0
func.func @angle(%y: f64, %x: f64) -> f64 {
  %a = math.atan2 %y, %x : f64
  return %a : f64
}

// The sign bit chooses a value, and rebuilds none.
// EXPECT: grad (-2.0) == -1
func.func @by_sign_bit(%x: f64) -> f64 {
  %c0 = arith.constant 0 : i64
  %bits = arith.bitcast %x : f64 to i64
  %negative = arith.cmpi slt, %bits, %c0 : i64
  %opposite = arith.negf %x : f64
  %y = arith.select %negative, %opposite, %x : f64
  return %y : f64
}

// EXPECT: grad (ones((3, 1)), ones((3, 0))) == zeros((3, 1)), zeros((3, 0))
func.func @empty_broadcast(%a: tensor<3x1xf64>, %b: tensor<3x0xf64>) -> tensor<f64> {
  %zero = arith.constant dense<0.0> : tensor<f64>
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, 0)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>],
      iterator_types = ["reduction", "reduction"]}
      ins(%a, %b : tensor<3x1xf64>, tensor<3x0xf64>) outs(%zero : tensor<f64>) {
  ^bb0(%p: f64, %q: f64, %sum: f64):
    %total = math.fma %p, %q, %sum : f64
    linalg.yield %total : f64
  } -> tensor<f64>
  return %y : tensor<f64>
}

// EXPECT: vjp (ones((3, 2)), ones((2, 0)), ones((3, 0))) == zeros((3, 0)), zeros((3, 2)), zeros((2, 0))
func.func @empty_product(%a: tensor<3x2xf64>, %b: tensor<2x0xf64>) -> tensor<3x0xf64> {
  %zeros = arith.constant dense<0.0> : tensor<3x0xf64>
  %y = linalg.matmul ins(%a, %b : tensor<3x2xf64>, tensor<2x0xf64>) outs(%zeros : tensor<3x0xf64>) -> tensor<3x0xf64>
  return %y : tensor<3x0xf64>
}

// A dot product of a vector with itself is a norm too.
// EXPECT: grad ([0.0, 0.0]) == [0, 0]
// EXPECT: grad ([3.0, 4.0]) == [0.6, 0.8]
func.func @norm_by_dot(%x: tensor<2xf64>) -> tensor<f64> {
  %zero = arith.constant dense<0.0> : tensor<f64>
  %square = linalg.dot ins(%x, %x : tensor<2xf64>, tensor<2xf64>) outs(%zero : tensor<f64>) -> tensor<f64>
  %norm = math.sqrt %square : tensor<f64>
  return %norm : tensor<f64>
}

// One less than this power does not fit its type.
// EXPECT: grad (0.99, -128) == -128 * 0.99**-129
func.func @lowest_power(%x: f64, %n: i8) -> f64 {
  %y = math.fpowi %x, %n : f64, i8
  return %y : f64
}
