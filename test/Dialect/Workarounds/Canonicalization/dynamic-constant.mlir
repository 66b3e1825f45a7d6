// `cmpi` and `xori` of equal operands fold to a constant of dynamic shape. No such constant can be
// parsed or lowered.
//
// Workaround: scalarizeIfDynamic
// Tested by: Dialect/Transforms/Chosen/unsound-scalars.mlir

// RUN: mlir-opt %s --canonicalize | FileCheck %s %check_release

// MLIR 23 has fixed this case.
// MLIR22: arith.constant dense<true> : tensor<?xi1>
// MLIR23: arith.cmpi
func.func @equal(%a: tensor<?xi64>) -> tensor<?xi1> {
  %equal = arith.cmpi eq, %a, %a : tensor<?xi64>
  return %equal : tensor<?xi1>
}

// CHECK: arith.constant dense<0> : tensor<?xi64>
func.func @zero(%a: tensor<?xi64>) -> tensor<?xi64> {
  %zero = arith.xori %a, %a : tensor<?xi64>
  return %zero : tensor<?xi64>
}
