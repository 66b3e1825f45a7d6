// An `scf.while` copies a tensor on each trip if its two regions take it at different positions.
//
// Workaround: alignCarriedTensors
// Tested by: Lowering/ToLinalg/presized-tapes.mlir

// RUN: mlir-opt %s %bufferize | FileCheck %s

// CHECK: scf.while
// CHECK:   memref.copy
// CHECK:   scf.condition
func.func @halve(%x: tensor<9xf64>, %start: i1, %i: index) -> tensor<9xf64> {
  %half = arith.constant 0.5 : f64
  %r = scf.while (%go = %start, %t = %x) : (i1, tensor<9xf64>) -> tensor<9xf64> {
    scf.condition(%go) %t : tensor<9xf64>
  } do {
  ^bb0(%t: tensor<9xf64>):
    %old = tensor.extract %t[%i] : tensor<9xf64>
    %new = arith.mulf %old, %half : f64
    %u = tensor.insert %new into %t[%i] : tensor<9xf64>
    %again = arith.cmpf ogt, %new, %half : f64
    scf.yield %again, %u : i1, tensor<9xf64>
  }
  return %r : tensor<9xf64>
}
