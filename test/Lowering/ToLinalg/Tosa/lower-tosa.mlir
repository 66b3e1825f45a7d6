// RUN: tensor-opt %s --tad-lower-tosa | FileCheck %s --implicit-check-not=tosa.

// CHECK-LABEL: func.func @elementwise
//       CHECK:   linalg.generic
//       CHECK:     math.tanh %{{.*}} : f32
func.func @elementwise(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = tosa.tanh %x : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: func.func @product
//       CHECK:   linalg.batch_matmul ins(%arg0, %arg1
func.func @product(%a: tensor<1x2x3xf32>, %b: tensor<1x3x4xf32>) -> tensor<1x2x4xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %c = tosa.matmul %a, %b, %zero, %zero
      : (tensor<1x2x3xf32>, tensor<1x3x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
  return %c : tensor<1x2x4xf32>
}

// CHECK-LABEL: func.func @reshape
//       CHECK:   tensor.expand_shape %arg0 {{.*}} into tensor<2x3xf32>
func.func @reshape(%x: tensor<6xf32>) -> tensor<2x3xf32> {
  %shape = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.reshape %x, %shape : (tensor<6xf32>, !tosa.shape<2>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}
