// An affine `ceildiv` of the lowest index has the wrong sign.
//
// Workaround: splitCeilDivs
// Tested by: Lowering/LLVM/arithmetic.mlir

// RUN: mlir-opt %s --lower-affine | FileCheck %s

// CHECK: %[[NEGATED:.*]] = arith.subi %c0, %arg0 : index
// CHECK: %[[DIVIDEND:.*]] = arith.select %{{.*}}, %[[NEGATED]],
// CHECK: arith.divsi %[[DIVIDEND]], %c2
func.func @half(%a: index) -> index {
  %q = affine.apply affine_map<(a) -> (a ceildiv 2)>(%a)
  return %q : index
}
