// Which named ops a derivative is made of.

// RUN: tensor-opt %s --split-input-file --tad-derive=mode=vjp --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @product_vjp
// CHECK-SAME: (%[[A:.*]]: tensor<2x3xf32>, %[[B:.*]]: tensor<3x4xf32>, %[[CT:.*]]: tensor<2x4xf32>)
// CHECK-NOT: linalg.generic
// CHECK: linalg.matmul indexing_maps = [{{.*}} -> (d2, d0)>, {{.*}} -> (d2, d1)>, {{.*}} -> (d0, d1)>] ins(%[[A]], %[[CT]] :
// CHECK: linalg.matmul indexing_maps = [{{.*}} -> (d0, d2)>, {{.*}} -> (d1, d2)>, {{.*}} -> (d0, d1)>] ins(%[[CT]], %[[B]] :
func.func @product(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x4xf32>
  %y = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<3x4xf32>) outs(%zeros : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

// -----

// The sums are in f32, as the function's is, and are rounded once.
// CHECK-LABEL: func @mixed_vjp
// CHECK: %[[SUM:.*]] = linalg.batch_matmul indexing_maps {{.*}} -> tensor<2x3x3xf32>
// CHECK: arith.truncf %[[SUM]]
// CHECK: %[[SUM:.*]] = linalg.batch_matmul indexing_maps {{.*}} -> tensor<2x3x3xf32>
// CHECK: arith.truncf %[[SUM]]
func.func @mixed(%a: tensor<2x3x3xf16>, %b: tensor<2x3x3xf16>) -> tensor<2x3x3xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x3x3xf32>
  %y = linalg.batch_matmul ins(%a, %b : tensor<2x3x3xf16>, tensor<2x3x3xf16>) outs(%zeros : tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  return %y : tensor<2x3x3xf32>
}

// -----

// The input's gradient has a convolution for each of four phases, and the filter's has a dilation.
// CHECK-LABEL: func @strided_vjp
// CHECK: linalg.conv_2d_nhwc_hwcf {strides = dense<2>
// CHECK: linalg.conv_2d_nhwc_{{.*}} {dilations = dense<2> : tensor<2xi64>, strides = dense<1>
// CHECK-COUNT-4: linalg.conv_2d_nhwc_{{.*}} {dilations = dense<1> : tensor<2xi64>, strides = dense<1>
func.func @strided(%w: tensor<3x3x3x4xf32>, %x: tensor<?x10x10x3xf32>, %init: tensor<?x4x4x4xf32>) -> tensor<?x4x4x4xf32> {
  %y = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>}
      ins(%x, %w : tensor<?x10x10x3xf32>, tensor<3x3x3x4xf32>) outs(%init : tensor<?x4x4x4xf32>) -> tensor<?x4x4x4xf32>
  return %y : tensor<?x4x4x4xf32>
}

// -----

// CHECK-LABEL: func @depthwise_vjp
// CHECK: linalg.depthwise_conv_2d_nchw_chw
// CHECK: linalg.conv_2d_ngchw_gfchw
// CHECK: linalg.depthwise_conv_2d_nchw_chw
func.func @depthwise(%x: tensor<2x3x6x6xf32>, %w: tensor<3x3x3xf32>) -> tensor<2x3x4x4xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x3x4x4xf32>
  %y = linalg.depthwise_conv_2d_nchw_chw ins(%x, %w : tensor<2x3x6x6xf32>, tensor<3x3x3xf32>)
      outs(%zeros : tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xf32>
  return %y : tensor<2x3x4x4xf32>
}

// -----

// Patches do not overlap, so the input's gradient is a contraction.
// CHECK-LABEL: func @patches_vjp
// CHECK: %[[SUM:.*]] = linalg.contract {{.*}} outs(%{{.*}} : tensor<2x3x4x5xf32>)
// CHECK: tensor.collapse_shape %[[SUM]] {{.*}} into tensor<2x12x5xf32>
func.func @patches(%x: tensor<2x12x5xf32>, %w: tensor<4x5x6xf32>) -> tensor<2x3x6xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x3x6xf32>
  %y = linalg.conv_1d_nwc_wcf {strides = dense<4> : tensor<1xi64>} ins(%x, %w : tensor<2x12x5xf32>, tensor<4x5x6xf32>)
      outs(%zeros : tensor<2x3x6xf32>) -> tensor<2x3x6xf32>
  return %y : tensor<2x3x6xf32>
}
