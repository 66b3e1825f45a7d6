// Derivatives of complex numbers and vectors pass through the ops that have
// rules: those that move elements, control flow, and arith and math on vectors.

// RUN: %expect %s
// RUN: tensor-opt %s --tad-to-linalg=strong-zeros=check | tensor-run - --function=vectors \
// RUN:   --input=0 --input=1 2>&1 | FileCheck %s
// CHECK: a zero met a non-finite factor

// Both derivatives of max(√v · v, 1), in the first lane of (x, y). The second
// lane has a zero tangent and cotangent.
// EXPECT: (4.0, 0.0) == 3, 0, 3, 0
func.func @vectors(%x: f64, %y: f64) -> (f64, f64, f64, f64) {
  %v = vector.from_elements %x, %y : vector<2xf64>
  %first = arith.constant dense<[1.0, 0.0]> : vector<2xf64>
  %d = tad.make_dual %v, %first level 1 : vector<2xf64>
  %forward = call @lanes(%d) : (vector<2xf64>) -> vector<2xf64>
  %primal, %tangent = tad.unpack_dual %forward level 1 : vector<2xf64>
  %w = tad.watch %v level 2 : vector<2xf64>
  %reverse = call @lanes(%w) : (vector<2xf64>) -> vector<2xf64>
  %gradient = tad.backward %reverse seeds %first wrt %w level 2 : vector<2xf64> -> vector<2xf64>
  %t0 = vector.extract %tangent[0] : f64 from vector<2xf64>
  %t1 = vector.extract %tangent[1] : f64 from vector<2xf64>
  %g0 = vector.extract %gradient[0] : f64 from vector<2xf64>
  %g1 = vector.extract %gradient[1] : f64 from vector<2xf64>
  return %t0, %t1, %g0, %g1 : f64, f64, f64, f64
}

func.func private @lanes(%v: vector<2xf64>) -> vector<2xf64> {
  %ones = arith.constant dense<1.0> : vector<2xf64>
  %root = math.sqrt %v : vector<2xf64>
  %power = arith.mulf %root, %v : vector<2xf64>
  %r = arith.maximumf %power, %ones : vector<2xf64>
  return %r : vector<2xf64>
}

// The first element is copied twice by the broadcast, once by the pad, and three
// times by the gather if that reads it. Each cotangent is 1 + 2i.
// EXPECT: (0, 3) == 6, 12
// EXPECT: (1, 3) == 3, 6
func.func @complex_numbers(%row: index, %n: index) -> (f64, f64) {
  %c0 = arith.constant 0 : index
  %seed = complex.constant [1.0, 2.0] : complex<f64>
  %z = tensor.splat %seed[%n] : tensor<?xcomplex<f64>>
  %w = tad.watch %z level 1 : tensor<?xcomplex<f64>>

  %matrix = tensor.empty(%n) : tensor<2x?xcomplex<f64>>
  %rows = linalg.broadcast ins(%w : tensor<?xcomplex<f64>>)
      outs(%matrix : tensor<2x?xcomplex<f64>>) dimensions = [0]
  %padded = tensor.pad %w low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %seed : complex<f64>
  } : tensor<?xcomplex<f64>> to tensor<?xcomplex<f64>>
  %gathered = tensor.generate %n {
  ^bb0(%i: index):
    %element = tensor.extract %w[%row] : tensor<?xcomplex<f64>>
    tensor.yield %element : complex<f64>
  } : tensor<?xcomplex<f64>>

  %longer = tensor.dim %padded, %c0 : tensor<?xcomplex<f64>>
  %row_seeds = tensor.splat %seed[%n] : tensor<2x?xcomplex<f64>>
  %padded_seeds = tensor.splat %seed[%longer] : tensor<?xcomplex<f64>>
  %g = tad.backward %rows, %padded, %gathered seeds %row_seeds, %padded_seeds, %z wrt %w level 1
      : tensor<2x?xcomplex<f64>>, tensor<?xcomplex<f64>>, tensor<?xcomplex<f64>> -> tensor<?xcomplex<f64>>
  %first = tensor.extract %g[%c0] : tensor<?xcomplex<f64>>
  %re = complex.re %first : complex<f64>
  %im = complex.im %first : complex<f64>
  return %re, %im : f64, f64
}
