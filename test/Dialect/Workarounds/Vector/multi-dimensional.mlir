// Some elementwise ops are lowered for vectors of one dimension only.
//
// Workaround: flatten
// Tested by: Lowering/LLVM/arithmetic.mlir

// RUN: mlir-opt %s --convert-to-llvm --split-input-file --verify-diagnostics | FileCheck %s %check_release

// CHECK: arith.mului_extended
func.func @products(%v: vector<2x2xi64>) -> vector<2x2xi64> {
  %low, %high = arith.mului_extended %v, %v : vector<2x2xi64>
  return %high : vector<2x2xi64>
}

// MLIR 23 has fixed this case.
// MLIR22: math.ctlz
// MLIR23: llvm.intr.ctlz
func.func @leading_zeros(%v: vector<2x2xi64>) -> vector<2x2xi64> {
  %r = math.ctlz %v : vector<2x2xi64>
  return %r : vector<2x2xi64>
}

// -----

func.func @classes(%v: vector<2x2xf64>) -> vector<2x2xi1> {
  // expected-error @below {{'llvm.intr.is.fpclass' op operand #0 must be floating point}}
  %r = math.isnan %v : vector<2x2xf64>
  return %r : vector<2x2xi1>
}
