// A strided copy calls a function of the runner's support library.
//
// Workaround: expandStridedCopy

// RUN: mlir-opt %s --finalize-memref-to-llvm | FileCheck %s
// RUN: tensor-opt %s --tad-loops-to-llvm | FileCheck %s --check-prefix=OURS --implicit-check-not=llvm.call

// CHECK: llvm.call @memrefCopy
// OURS: llvm.load
// OURS: llvm.store
func.func @copy(%from: memref<2xf64, strided<[2]>>, %to: memref<2xf64>) {
  memref.copy %from, %to : memref<2xf64, strided<[2]>> to memref<2xf64>
  return
}
