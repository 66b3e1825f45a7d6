// Affine and parallel loops that give tensors are not bufferized.
//
// Workaround: isUnbufferizableControlFlow
// Tested by: Lowering/ToLinalg/upstream-limits.mlir

// RUN: mlir-opt %s %bufferize --split-input-file --verify-diagnostics

func.func @carried(%x: tensor<2xf64>, %v: f64) -> tensor<2xf64> {
  // expected-error @below {{op was not bufferized}}
  %r = affine.for %i = 0 to 2 iter_args(%t = %x) -> tensor<2xf64> {
    %next = tensor.insert %v into %t[%i] : tensor<2xf64>
    affine.yield %next : tensor<2xf64>
  }
  return %r : tensor<2xf64>
}

// -----

func.func @reduced(%x: tensor<2xf64>, %n: index) -> tensor<2xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-error @below {{op was not bufferized}}
  %r = scf.parallel (%i) = (%c0) to (%n) step (%c1) init(%x) -> tensor<2xf64> {
    scf.reduce(%x : tensor<2xf64>) {
    ^bb0(%a: tensor<2xf64>, %b: tensor<2xf64>):
      scf.reduce.return %b : tensor<2xf64>
    }
  }
  return %r : tensor<2xf64>
}
