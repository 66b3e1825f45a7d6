// The unrolling of a transposed transfer misreads its mask. Element [i, 0] of the buffer has
// element [i, 0] of the mask, and is read under [0, i].
//
// Workaround: populateTransferUnrollingPatterns
// Tested by: Lowering/LLVM/transfers.mlir

// RUN: mlir-opt %s --transform-interpreter | FileCheck %s

// CHECK:      %[[ROW:.*]] = vector.extract %arg2[0]
// CHECK:      scf.for %[[I:.*]] = %c0
// CHECK-NEXT:   %[[IS_ON:.*]] = vector.extract %[[ROW]][%[[I]]]
// CHECK-NEXT:   scf.if %[[IS_ON]]
// CHECK-NEXT:     memref.load %arg0[%[[I]], %c0]
func.func @read(%x: memref<2x2xf64>, %pad: f64, %m: vector<2x2xi1>) -> vector<2x2xf64> {
  %c0 = arith.constant 0 : index
  %v = vector.transfer_read %x[%c0, %c0], %pad, %m {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (j, i)>} : memref<2x2xf64>, vector<2x2xf64>
  return %v : vector<2x2xf64>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %f {
      transform.apply_patterns.vector.transfer_to_scf full_unroll = true
    } : !transform.any_op
    transform.yield
  }
}
