// A row at a dynamic position is not lowered.
//
// Workaround: selectDynamicRow
// Tested by: Lowering/LLVM/vectors.mlir

// RUN: mlir-opt %s --convert-vector-to-llvm | FileCheck %s

// CHECK: vector.extract
func.func @row(%v: vector<3x2xf64>, %i: index) -> vector<2xf64> {
  %r = vector.extract %v[%i] : vector<2xf64> from vector<3x2xf64>
  return %r : vector<2xf64>
}
