// A switch compares only the low 32 bits of its key.
//
// Workaround: renumberSwitchCases
// Fixed in: 23
// Tested by: Lowering/Checks/wrapping.mlir

// REQUIRES: mlir22
// RUN: mlir-opt %s --convert-scf-to-cf | FileCheck %s

// CHECK:      %[[KEY:.*]] = arith.index_cast %arg0 : index to i32
// CHECK-NEXT: cf.switch %[[KEY]]
func.func @choose(%key: index, %a: f64, %b: f64) -> f64 {
  %r = scf.index_switch %key -> f64
  case 1 {
    scf.yield %a : f64
  }
  default {
    scf.yield %b : f64
  }
  return %r : f64
}
