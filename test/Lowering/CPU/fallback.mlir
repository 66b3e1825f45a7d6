// What the tuned back end leaves to upstream's passes, and what it does not.
// RUN: %expect %s
// RUN: tensor-run %s --function=complex_switch --input=[1,2] --input=2 --input=0.5 2>&1 | FileCheck %s
// RUN: tensor-run %s --function=other_loops --input=[1,2] 2>&1 | FileCheck %s --check-prefix=TUNED

// Upstream's bufferization would add into both results of the switch.
// CHECK: remark: the tuned back end cannot compile 'tensor<complex<f64>>', so the whole module
// EXPECT: ([1, 2], 2, 0.5) == 3.5, 0.5, 0.5
func.func @complex_switch(%terms: tensor<2xf64>, %case: index, %x: f64)
    -> (tensor<f64>, tensor<f64>, f64) {
  %start = tensor.from_elements %x : tensor<f64>
  %negated = arith.negf %start : tensor<f64>
  %a, %b = scf.index_switch %case -> tensor<f64>, tensor<f64>
  case 0 {
    scf.yield %negated, %start : tensor<f64>, tensor<f64>
  }
  case 2 {
    scf.yield %start, %start : tensor<f64>, tensor<f64>
  }
  default {
    scf.yield %start, %negated : tensor<f64>, tensor<f64>
  }
  %sum = linalg.reduce {arith.addf} ins(%terms : tensor<2xf64>) outs(%a : tensor<f64>) dimensions = [0]
  %empty = tensor.empty() : tensor<complex<f64>>
  %pair = linalg.map ins(%start : tensor<f64>) outs(%empty : tensor<complex<f64>>) (%re: f64, %out: complex<f64>) {
    %z = complex.create %re, %re : complex<f64>
    linalg.yield %z : complex<f64>
  }
  %z = tensor.extract %pair[] : tensor<complex<f64>>
  %im = complex.im %z : complex<f64>
  return %sum, %b, %im : tensor<f64>, tensor<f64>, f64
}

// TUNED-NOT: remark
// TUNED: [1. 4.]
// EXPECT: ([1, 2]) == [1, 4], 5
func.func @other_loops(%x: tensor<2xf64>) -> (tensor<2xf64>, f64) {
  %squares = scf.forall (%i) in (2) shared_outs(%out = %x) -> tensor<2xf64> {
    %part = tensor.extract_slice %x[%i] [1] [1] : tensor<2xf64> to tensor<1xf64>
    %square = arith.mulf %part, %part : tensor<1xf64>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %square into %out[%i] [1] [1] : tensor<1xf64> into tensor<2xf64>
    }
  }
  %zero = arith.constant 0.0 : f64
  %total = affine.for %i = 0 to 2 iter_args(%sum = %zero) -> f64 {
    %term = tensor.extract %squares[%i] : tensor<2xf64>
    %next = arith.addf %sum, %term : f64
    affine.yield %next : f64
  }
  return %squares, %total : tensor<2xf64>, f64
}
