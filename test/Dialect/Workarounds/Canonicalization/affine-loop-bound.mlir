// The fold of an affine loop simplifies its bounds wrongly. The lowering folds first, so this loop
// never runs.
//
// Workaround: lowerAffine
// Tested by: Dialect/Transforms/Chosen/unsound-affine.mlir

// RUN: mlir-opt %s --lower-affine --cse | FileCheck %s

func.func private @visit(index)

// CHECK: scf.for %{{.*}} = %c0 to %c0 step
func.func @quotient_as_bound(%a: index, %s: index) {
  affine.for %j = 0 to affine_map<()[a, s] -> ((a - a mod s) floordiv s)>()[%a, %s] {
    func.call @visit(%j) : (index) -> ()
  }
  return
}
