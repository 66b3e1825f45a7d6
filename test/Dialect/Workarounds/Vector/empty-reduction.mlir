// A reduction of no dimension forgets its accumulator.
//
// Workaround: reduceNoDimension
// Tested by: Lowering/LLVM/vectors.mlir

// RUN: mlir-opt %s --canonicalize | FileCheck %s

// CHECK: return %arg0
func.func @sum(%v: vector<2xf64>, %start: vector<2xf64>) -> vector<2xf64> {
  %r = vector.multi_reduction <add>, %v, %start [] : vector<2xf64> to vector<2xf64>
  return %r : vector<2xf64>
}
