// Two results of a loop or a call share a buffer, and one is overwritten.
//
// Workaround: copyAliasedYields
// Tested by: Lowering/Reference/aliases.mlir

// RUN: mlir-opt %s %bufferize | FileCheck %s

// CHECK: return %[[BUFFER:.*]], %[[BUFFER]] :
func.func private @twice(%x: f64) -> (tensor<f64>, tensor<f64>) {
  %t = tensor.from_elements %x : tensor<f64>
  return %t, %t : tensor<f64>, tensor<f64>
}

// CHECK:      %[[R:.*]]:2 = call @twice
// CHECK-NEXT: memref.store %arg1, %[[R]]#0[]
// CHECK-NEXT: memref.load %[[R]]#1[]
func.func @from_a_callee(%x: f64, %y: f64) -> (tensor<f64>, f64) {
  %a, %b = call @twice(%x) : (f64) -> (tensor<f64>, tensor<f64>)
  %updated = tensor.insert %y into %a[] : tensor<f64>
  %old = tensor.extract %b[] : tensor<f64>
  return %updated, %old : tensor<f64>, f64
}

// CHECK:      %[[R:.*]]:2 = scf.for
// CHECK:        scf.yield %[[BUFFER:.*]], %[[BUFFER]] :
// CHECK-NEXT: }
// CHECK-NEXT: memref.store %arg3, %[[R]]#0[]
// CHECK-NEXT: memref.load %[[R]]#1[]
func.func @from_a_loop(%s: tensor<f64>, %t: tensor<f64>, %x: f64, %y: f64, %n: index) -> (tensor<f64>, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %s, %b = %t) -> (tensor<f64>, tensor<f64>) {
    %new = tensor.from_elements %x : tensor<f64>
    scf.yield %new, %new : tensor<f64>, tensor<f64>
  }
  %updated = tensor.insert %y into %r#0[] : tensor<f64>
  %old = tensor.extract %r#1[] : tensor<f64>
  return %updated, %old : tensor<f64>, f64
}
