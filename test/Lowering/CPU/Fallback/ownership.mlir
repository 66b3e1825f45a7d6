// Fallbacks free what they allocate, and write to no argument.
// RUN: tensor-opt %s --tad-to-llvm | mlir-translate --mlir-to-llvmir -o %t.ll
// RUN: clang -Wno-override-module %t.ll %S/ownership.c -Wl,--wrap=aligned_alloc,--wrap=free -o %t
// RUN: %t | FileCheck %s

// CHECK:      argument: 1 2 3
// CHECK-NEXT: result: 4 32 48
// CHECK-NEXT: live blocks: 1

!v = tensor<?xf64>
ml_program.global private mutable @state(dense<0.0> : tensor<3xf64>) : tensor<3xf64>

// It returns a descriptor whose elements do not start its block.
func.func private @doubled(!v) -> !v attributes {llvm.emit_c_interface}

func.func @run(%x: !v, %n: index) -> !v attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant dense<1.0> : vector<1xf64>
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !v {
    %static = tensor.cast %t : !v to tensor<3xf64>
    ml_program.global_store @state = %static : tensor<3xf64>
    %loaded = ml_program.global_load @state : tensor<3xf64>
    %narrow = arith.fptosi %loaded : tensor<3xf64> to tensor<3xi24>
    %wide = arith.sitofp %narrow : tensor<3xi24> to tensor<3xf64>
    %dynamic = tensor.cast %wide : tensor<3xf64> to !v
    %reset = vector.transfer_write %one, %x[%c0] : vector<1xf64>, !v
    %buffer = bufferization.to_buffer %dynamic : !v to memref<?xf64>
    %sum = arith.addf %reset, %reset : !v
    %first = tensor.extract %sum[%c0] : !v
    memref.store %first, %buffer[%c0] : memref<?xf64>
    %stored = bufferization.to_tensor %buffer restrict : memref<?xf64> to !v
    %next = func.call @doubled(%stored) : (!v) -> !v
    scf.yield %next : !v
  }
  return %y : !v
}
