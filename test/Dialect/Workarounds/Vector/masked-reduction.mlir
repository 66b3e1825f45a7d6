// A masked maximum fills the lanes that are off with a number that can win.
//
// Workaround: expandVectorMasks
// Tested by: Lowering/LLVM/vectors.mlir

// RUN: mlir-opt %s --convert-vector-to-llvm | FileCheck %s

// CHECK:      %[[FILL:.*]] = llvm.mlir.constant(dense<-4.940660e-324>
// CHECK-NEXT: llvm.select %arg1, %arg0, %[[FILL]]
func.func @largest(%v: vector<3xf64>, %m: vector<3xi1>) -> f64 {
  %r = vector.mask %m { vector.reduction <maximumf>, %v : vector<3xf64> into f64 } : vector<3xi1> -> f64
  return %r : f64
}
