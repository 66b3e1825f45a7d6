// RUN: tensor-opt %s --tad-lower-to-linalg | FileCheck %s --check-prefixes=CHECK,UPSTREAM \
// RUN:   --implicit-check-not='= tad.'
// RUN: tensor-opt %s --tad-lower-to-linalg=for-kernels | FileCheck %s --check-prefixes=CHECK,KERNELS

!vector = tensor<8xf32>

// Only the tuned back end drops fast-math flags.
// CHECK-LABEL: func.func @elementwise
//       CHECK:   linalg.generic
//    UPSTREAM:     arith.addf %{{.*}} fastmath<fast> : f32
//     KERNELS:     arith.addf %{{[a-z_0-9]+}}, %{{[a-z_0-9]+}} : f32
func.func @elementwise(%x: !vector, %y: !vector) -> !vector {
  %z = arith.addf %x, %y fastmath<fast> : !vector
  return %z : !vector
}

// CHECK-LABEL: func.func @chain_product
//    UPSTREAM:   arith.mulf
//    UPSTREAM:   arith.select
//     KERNELS:   tad.chain_mul
func.func @chain_product(%x: f32, %y: f32) -> f32 {
  %z = tad.chain_mul %x, %y : f32
  return %z : f32
}

// CHECK-LABEL: func.func @checkpoint
//       CHECK:   scf.execute_region -> f32 no_inline
//  CHECK-NEXT:     math.sin %arg0
func.func @checkpoint(%x: f32) -> f32 {
  %y = tad.checkpoint -> f32 {
    %detached = tad.detach %x : f32
    %sine = math.sin %detached : f32
    tad.yield %sine : f32
  }
  return %y : f32
}

// CHECK-LABEL: func.func @softmax
//   CHECK-NOT:   linalg.softmax
//       CHECK:   math.exp %{{.*}} : f32
func.func @softmax(%x: !vector) -> !vector {
  %y = linalg.softmax dimension(0) ins(%x : !vector) outs(%x : !vector) -> !vector
  return %y : !vector
}

// CHECK-LABEL: func.func @embedding
//       CHECK:   linalg.generic
//       CHECK:     tensor.extract %arg0
func.func @embedding(%table: tensor<10x3xf32>, %ids: tensor<2xindex>) -> tensor<2x3xf32> {
  %rows = tad.embedding %table[%ids] : tensor<10x3xf32>, tensor<2xindex> -> tensor<2x3xf32>
  return %rows : tensor<2x3xf32>
}
