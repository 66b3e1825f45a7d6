// The fold of `from_elements` reads poison as a number. That is undefined behaviour in the
// compiler, which either crashes or gives a constant of stray memory. Neither leaves the poison.
//
// Workaround: hasNoPoisonOperand
// Fixed in: 23
// Tested by: Dialect/Transforms/Chosen/unsound-tensors.mlir

// REQUIRES: mlir22
// RUN: mlir-opt %s | grep poison
// RUN: not --crash mlir-opt %s --canonicalize > %t || grep arith.constant %t
// RUN: not grep poison %t

func.func @pair() -> tensor<2xf64> {
  %three = arith.constant 3.0 : f64
  %poison = ub.poison : f64
  %pair = tensor.from_elements %three, %poison : tensor<2xf64>
  return %pair : tensor<2xf64>
}
