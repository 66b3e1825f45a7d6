// Two results of a switch share a buffer, and one is overwritten.
//
// Workaround: lowerTensorSwitchToIf
// Tested by: Lowering/ToLinalg/upstream-limits.mlir

// RUN: mlir-opt %s %bufferize | FileCheck %s

// CHECK:      %[[R:.*]]:2 = scf.index_switch
// CHECK:        scf.yield %[[BUFFER:.*]], %[[BUFFER]] :
// CHECK:      memref.store %arg2, %[[R]]#0[]
// CHECK-NEXT: memref.load %[[R]]#0[]
// CHECK-NEXT: memref.load %[[R]]#1[]
func.func @aliased_cases(%key: index, %x: f64, %y: f64) -> (f64, f64) {
  %t = tensor.from_elements %x : tensor<f64>
  %u = tensor.from_elements %x : tensor<f64>
  %a, %b = scf.index_switch %key -> tensor<f64>, tensor<f64>
  case 0 {
    scf.yield %t, %t : tensor<f64>, tensor<f64>
  }
  default {
    scf.yield %u, %u : tensor<f64>, tensor<f64>
  }
  %updated = tensor.insert %y into %a[] : tensor<f64>
  %new = tensor.extract %updated[] : tensor<f64>
  %old = tensor.extract %b[] : tensor<f64>
  return %new, %old : f64, f64
}
