// A store to a global overwrites earlier loads, and may not read its operand.
//
// Workaround: copyGlobalValue
// Tested by: Lowering/Reference/globals.mlir

// RUN: mlir-opt %s %bufferize | FileCheck %s %check_release

ml_program.global private mutable @state(dense<5.0> : tensor<f64>) : tensor<f64>

// CHECK:      %[[OLD:.*]] = memref.get_global @state
// CHECK-NEXT: %[[STATE:.*]] = memref.get_global @state
// CHECK-NEXT: memref.copy %arg0, %[[STATE]]
// CHECK-NEXT: memref.load %[[OLD]][]
func.func @exchange(%new: tensor<f64>) -> f64 {
  %old = ml_program.global_load @state : tensor<f64>
  ml_program.global_store @state = %new : tensor<f64>
  %r = tensor.extract %old[] : tensor<f64>
  return %r : f64
}

// MLIR 23 has fixed this case.
// CHECK:       func @store_read_only
// CHECK-NEXT:  %[[NEW:.*]] = memref.alloc()
// MLIR23-NEXT: memref.copy %arg0, %[[NEW]]
// CHECK-NEXT:  %[[STATE:.*]] = memref.get_global @state
// CHECK-NEXT:  memref.copy %[[NEW]], %[[STATE]]
func.func @store_read_only(%new: tensor<f64> {bufferization.writable = false}) {
  ml_program.global_store @state = %new : tensor<f64>
  return
}
