// Bufferization lowers the `tad.chain_mul` ops of kernels, and `--tad-cpu-math` any others.

// RUN: tensor-opt %s --tad-cpu-prepare --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=haswell" \
// RUN:   | FileCheck %s --implicit-check-not=tad.chain_mul
// RUN: tensor-opt %s --tad-cpu-math | FileCheck %s --check-prefix=SCALAR --implicit-check-not=tad.chain_mul

!vector = tensor<64xf32>

// Several products are first tried as plain ones, and again exactly if a NaN comes out.
// CHECK-LABEL: func.func private @tad.kernel.map_64xf32.1
// CHECK-COUNT-3:   arith.mulf
//  CHECK-NEXT:     %[[FAST:.*]] = arith.addf
//  CHECK-NEXT:     arith.cmpf uno, %[[FAST]], %[[FAST]]
//       CHECK:     scf.if
// CHECK-COUNT-3:     arith.select
//       CHECK:     else
//  CHECK-NEXT:       scf.yield %[[FAST]]
func.func @several(%xs: !vector, %ys: !vector) -> !vector {
  %zs = linalg.map ins(%xs, %ys : !vector, !vector) outs(%xs : !vector) (%x: f32, %y: f32, %out: f32) {
    %a = tad.chain_mul %x, %y : f32
    %b = tad.chain_mul %a, %x : f32
    %c = tad.chain_mul %b, %y : f32
    %d = arith.addf %c, %x : f32
    linalg.yield %d : f32
  }
  return %zs : !vector
}

// One is not worth the test.
// CHECK-LABEL: func.func private @tad.kernel.map_64xf32.2
//   CHECK-NOT:   scf.if
//       CHECK:   arith.select
//   CHECK-NOT:   scf.if
// SCALAR-LABEL: func.func @one
// SCALAR-COUNT-2: arith.cmpf une
//       SCALAR:   %[[PRODUCT:.*]] = arith.mulf
//       SCALAR:   arith.select %{{.*}}, %[[PRODUCT]],
func.func @one(%xs: !vector, %ys: !vector) -> !vector {
  %zs = linalg.map {tad.chain_mul} ins(%xs, %ys : !vector, !vector) outs(%xs : !vector)
  return %zs : !vector
}
