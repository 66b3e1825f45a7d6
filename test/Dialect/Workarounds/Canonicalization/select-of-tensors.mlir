// A branch between tensors of different sizes becomes an elementwise select.
//
// Workaround: hasStaticShapes
// Tested by: Dialect/Transforms/Chosen/unsound-control-flow.mlir

// RUN: mlir-opt %s --canonicalize | FileCheck %s

// CHECK:      func @by_if
// CHECK-NEXT: arith.select
func.func @by_if(%a: tensor<?xf64>, %b: tensor<?xf64>, %c: i1) -> tensor<?xf64> {
  %r = scf.if %c -> tensor<?xf64> {
    scf.yield %a : tensor<?xf64>
  } else {
    scf.yield %b : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}

// CHECK:      func @by_branch
// CHECK-NEXT: arith.select
func.func @by_branch(%a: tensor<?xf64>, %b: tensor<?xf64>, %c: i1) -> tensor<?xf64> {
  cf.cond_br %c, ^join(%a : tensor<?xf64>), ^join(%b : tensor<?xf64>)
^join(%r: tensor<?xf64>):
  return %r : tensor<?xf64>
}
