// A transfer of booleans packs them into bits. The buffer has a byte for each.
//
// Workaround: populateTransferUnrollingPatterns
// Tested by: Lowering/LLVM/transfers.mlir

// RUN: mlir-opt %s --convert-vector-to-llvm | FileCheck %s

// CHECK: llvm.load {{.*}} -> vector<4xi1>
func.func @read(%x: memref<4xi1>, %pad: i1) -> vector<4xi1> {
  %c0 = arith.constant 0 : index
  %v = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<4xi1>, vector<4xi1>
  return %v : vector<4xi1>
}
