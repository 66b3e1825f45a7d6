// The lowering of `affine.parallel` aborts on the reduction `assign`. In MLIR 23 it reports
// the error and leaves the loop.
//
// Workaround: createIdentity
// Tested by: Rules/ControlFlow/affine-reductions.mlir

// RUN: %if mlir22 %{ not --crash %} mlir-opt %s --lower-affine 2>&1 | FileCheck %s

// CHECK: error: Reduction operation type not supported
func.func @last(%x: f64) -> f64 {
  %r = affine.parallel (%i) = (0) to (4) reduce ("assign") -> f64 {
    affine.yield %x : f64
  }
  return %r : f64
}
