// RUN: tensor-opt %s --tad-name-products | FileCheck %s

#ij = affine_map<(i, j, k) -> (i, j)>
#ik = affine_map<(i, j, k) -> (i, k)>
#kj = affine_map<(i, j, k) -> (k, j)>
#product = {indexing_maps = [#ik, #kj, #ij], iterator_types = ["parallel", "parallel", "reduction"]}
#without_lhs = {indexing_maps = [#kj, #ij], iterator_types = ["parallel", "parallel", "reduction"]}
!T = tensor<4x4xf32>

// The smaller factor takes the sign.
// CHECK-LABEL: func @subtracts
// CHECK: %[[NEGATED:.*]] = linalg.generic {{.*}} ins(%arg1 :
// CHECK: arith.negf
// CHECK: linalg.matmul ins(%arg0, %[[NEGATED]] :
func.func @subtracts(%a: tensor<9x4xf32>, %b: !T, %c: tensor<9x4xf32>) -> tensor<9x4xf32> {
  %y = linalg.generic #product ins(%a, %b : tensor<9x4xf32>, !T) outs(%c : tensor<9x4xf32>) {
  ^bb0(%x: f32, %w: f32, %sum: f32):
    %term = arith.mulf %x, %w : f32
    %new = arith.subf %sum, %term : f32
    linalg.yield %new : f32
  } -> tensor<9x4xf32>
  return %y : tensor<9x4xf32>
}

// The gradient of a mean has its cotangent in the body.
// CHECK-LABEL: func @constant_factor
// CHECK: %[[C:.*]] = arith.constant -2.500000e-01
// CHECK: %[[FULL:.*]] = linalg.fill ins(%[[C]] : f32)
// CHECK: linalg.matmul ins(%[[FULL]], %arg0 :
func.func @constant_factor(%b: !T, %c: !T) -> !T {
  %quarter = arith.constant 0.25 : f32
  %y = linalg.generic #without_lhs ins(%b : !T) outs(%c : !T) {
  ^bb0(%w: f32, %sum: f32):
    %term = arith.mulf %w, %quarter : f32
    %new = arith.subf %sum, %term : f32
    linalg.yield %new : f32
  } -> !T
  return %y : !T
}

// A factor of ones would be far larger than the operands.
// CHECK-LABEL: func @all_pairs
// CHECK-NEXT: linalg.generic
func.func @all_pairs(%b: tensor<?x3xf32>, %c: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %y = linalg.generic #without_lhs ins(%b : tensor<?x3xf32>) outs(%c : tensor<?x3xf32>) {
  ^bb0(%w: f32, %sum: f32):
    %new = arith.addf %sum, %w : f32
    linalg.yield %new : f32
  } -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// CHECK-LABEL: func @zero_wins
// CHECK-NEXT: linalg.generic
func.func @zero_wins(%a: !T, %b: !T, %c: !T) -> !T {
  %y = linalg.generic #product ins(%a, %b : !T, !T) outs(%c : !T) {
  ^bb0(%x: f32, %w: f32, %sum: f32):
    %term = tad.chain_mul %x, %w : f32
    %new = arith.addf %sum, %term : f32
    linalg.yield %new : f32
  } -> !T
  return %y : !T
}

// A named op would round the factors, and not their product.
// CHECK-LABEL: func @rounded_product
// CHECK-NEXT: linalg.generic
func.func @rounded_product(%a: !T, %b: !T, %c: tensor<4x4xf16>) -> tensor<4x4xf16> {
  %y = linalg.generic #product ins(%a, %b : !T, !T) outs(%c : tensor<4x4xf16>) {
  ^bb0(%x: f32, %w: f32, %sum: f16):
    %term = arith.mulf %x, %w : f32
    %rounded = arith.truncf %term : f32 to f16
    %new = arith.addf %sum, %rounded : f16
    linalg.yield %new : f16
  } -> tensor<4x4xf16>
  return %y : tensor<4x4xf16>
}

// CHECK-LABEL: func @integers
// CHECK-NEXT: linalg.matmul ins(%arg0, %arg0 : tensor<4x4xi8>, tensor<4x4xi8>) outs(%arg1 : tensor<4x4xi32>)
func.func @integers(%a: tensor<4x4xi8>, %c: tensor<4x4xi32>) -> tensor<4x4xi32> {
  %y = linalg.generic #product ins(%a, %a : tensor<4x4xi8>, tensor<4x4xi8>) outs(%c : tensor<4x4xi32>) {
  ^bb0(%x: i8, %w: i8, %sum: i32):
    %wide_x = arith.extsi %x : i8 to i32
    %wide_w = arith.extsi %w : i8 to i32
    %term = arith.muli %wide_x, %wide_w : i32
    %new = arith.addi %sum, %term : i32
    linalg.yield %new : i32
  } -> tensor<4x4xi32>
  return %y : tensor<4x4xi32>
}
