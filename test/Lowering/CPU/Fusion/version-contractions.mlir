// RUN: tensor-opt %s --tad-cpu-prepare | FileCheck %s

#product = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]}
!Large = tensor<64x64xf32>
!Small = tensor<4x4xf32>

// CHECK-LABEL: @large(
// CHECK: %[[FINITE:.*]] = arith.cmpf ord
// CHECK: scf.if %[[FINITE]]
// CHECK: arith.mulf
// CHECK: } else {
// CHECK: tad.chain_mul
func.func @large(%a: !Large, %b: !Large, %c: !Large) -> !Large {
  %r = linalg.generic #product ins(%a, %b : !Large, !Large) outs(%c : !Large) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %p = tad.chain_mul %x, %y : f32
    %next = arith.addf %sum, %p : f32
    linalg.yield %next : f32
  } -> !Large
  return %r : !Large
}

// CHECK-LABEL: @small(
// CHECK-NOT: scf.if
// CHECK: tad.chain_mul
func.func @small(%a: !Small, %b: !Small, %c: !Small) -> !Small {
  %r = linalg.generic #product ins(%a, %b : !Small, !Small) outs(%c : !Small) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %p = tad.chain_mul %x, %y : f32
    %next = arith.addf %sum, %p : f32
    linalg.yield %next : f32
  } -> !Small
  return %r : !Small
}
