// RUN: tensor-opt %s --linalg-generalize-named-ops --tad-cpu-fold-transposes=explain --mlir-print-local-scope 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY <%t

// CHECK-LABEL: func @folded
// CHECK:       %[[ZEROS:.*]] = tensor.splat %{{.*}} : tensor<8x4xf32>
// CHECK:       %[[C:.*]] = linalg.generic {{.*}} affine_map<(d0, d1, d2) -> (d1, d0)>], iterator_types
// CHECK-SAME:      outs(%[[ZEROS]] :
// CHECK-NOT:   linalg.generic
// CHECK:       return %[[C]]
// WHY: remark: folded into a contraction: that saves a copy of 128 B
func.func @folded(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>, %out: tensor<8x4xf32>) -> tensor<8x4xf32> {
  %zeros = arith.constant dense<0.0> : tensor<4x8xf32>
  %c = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x8xf32>) outs(%zeros : tensor<4x8xf32>) -> tensor<4x8xf32>
  %t = linalg.transpose ins(%c : tensor<4x8xf32>) outs(%out : tensor<8x4xf32>) permutation = [1, 0]
  return %t : tensor<8x4xf32>
}

// A permutation that is not its own inverse, with a dynamic size.
// CHECK-LABEL: func @rotated
// CHECK:       %[[C:.*]] = linalg.generic {{.*}} affine_map<(d0, d1, d2, d3) -> (d2, d0, d1)>], iterator_types
// CHECK-SAME:      outs(%{{.*}} : tensor<8x?x4xf32>)
// CHECK:       return %[[C]]
func.func @rotated(%a: tensor<?x4x6xf32>, %b: tensor<?x6x8xf32>, %s: f32, %n: index, %out: tensor<8x?x4xf32>) -> tensor<8x?x4xf32> {
  %init = tensor.splat %s[%n] : tensor<?x4x8xf32>
  %c = linalg.batch_matmul ins(%a, %b : tensor<?x4x6xf32>, tensor<?x6x8xf32>) outs(%init : tensor<?x4x8xf32>) -> tensor<?x4x8xf32>
  %t = linalg.transpose ins(%c : tensor<?x4x8xf32>) outs(%out : tensor<8x?x4xf32>) permutation = [2, 0, 1]
  return %t : tensor<8x?x4xf32>
}

// CHECK-LABEL: func @other_user
// CHECK:       %[[C:.*]] = linalg.generic
// CHECK:       linalg.generic {{.*}} ins(%[[C]] : tensor<4x8xf32>)
// WHY: remark: not folded into a contraction: that has other users
func.func @other_user(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>, %out: tensor<8x4xf32>) -> (tensor<4x8xf32>, tensor<8x4xf32>) {
  %zeros = arith.constant dense<0.0> : tensor<4x8xf32>
  %c = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x8xf32>) outs(%zeros : tensor<4x8xf32>) -> tensor<4x8xf32>
  %t = linalg.transpose ins(%c : tensor<4x8xf32>) outs(%out : tensor<8x4xf32>) permutation = [1, 0]
  return %c, %t : tensor<4x8xf32>, tensor<8x4xf32>
}

// CHECK-LABEL: func @initial_value
// CHECK:       %[[C:.*]] = linalg.generic
// CHECK:       linalg.generic {{.*}} ins(%[[C]] : tensor<4x8xf32>)
// WHY: remark: not folded into a contraction: that adds to a tensor which is not uniform
func.func @initial_value(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>, %init: tensor<4x8xf32>, %out: tensor<8x4xf32>) -> tensor<8x4xf32> {
  %c = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x8xf32>) outs(%init : tensor<4x8xf32>) -> tensor<4x8xf32>
  %t = linalg.transpose ins(%c : tensor<4x8xf32>) outs(%out : tensor<8x4xf32>) permutation = [1, 0]
  return %t : tensor<8x4xf32>
}
