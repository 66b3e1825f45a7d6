// A slice that a write leaves alone is not copied first.

// RUN: tensor-opt %s --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=haswell" \
// RUN:   | FileCheck %s --implicit-check-not='call @tad.kernel'

!Matrix = tensor<64x64xf32>
!Row = tensor<64xf32>

// CHECK-LABEL: func @next_row(
// CHECK: llvm.store
func.func @next_row(%a: !Matrix {tad.donated}, %i: index, %j: index, %x: f32) -> (!Matrix, f32) {
  %c1 = arith.constant 1 : index
  %next = arith.addi %i, %c1 : index
  %row = tensor.extract_slice %a[%i, 0] [1, 64] [1, 1] : !Matrix to !Row
  %b = tensor.insert %x into %a[%next, %j] : !Matrix
  %old = tensor.extract %row[%j] : !Row
  return %b, %old : !Matrix, f32
}

// CHECK-LABEL: func @any_row(
// CHECK: call @tad.kernel.copy_64xf32
func.func @any_row(%a: !Matrix {tad.donated}, %i: index, %j: index, %x: f32) -> (!Matrix, f32) {
  %c1 = arith.constant 1 : index
  %next = arith.addi %i, %c1 : index
  %row = tensor.extract_slice %a[%i, 0] [1, 64] [1, 1] : !Matrix to !Row
  %b = tensor.insert %x into %a[%j, %j] : !Matrix
  %old = tensor.extract %row[%j] : !Row
  return %b, %old : !Matrix, f32
}
