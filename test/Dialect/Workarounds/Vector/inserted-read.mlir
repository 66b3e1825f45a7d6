// The unrolling of a read that is inserted into a vector loses its padding.
//
// Workaround: populateTransferUnrollingPatterns
// Tested by: Lowering/LLVM/transfers.mlir

// RUN: mlir-opt %s --convert-vector-to-scf=full-unroll | FileCheck %s

// CHECK:      } else {
// CHECK-NEXT:   scf.yield %arg2 : vector<2x2x2xf64>
func.func @read(%x: memref<?x2xf64>, %pad: f64, %into: vector<2x2x2xf64>) -> vector<2x2x2xf64> {
  %c0 = arith.constant 0 : index
  %v = vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [false, true]} : memref<?x2xf64>, vector<2x2xf64>
  %w = vector.insert %v, %into[1] : vector<2x2xf64> into vector<2x2x2xf64>
  return %w : vector<2x2x2xf64>
}
