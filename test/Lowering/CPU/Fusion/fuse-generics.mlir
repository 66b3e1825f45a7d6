// RUN: tensor-opt %s --split-input-file --linalg-generalize-named-ops --tad-cpu-fuse-generics=explain --mlir-print-local-scope 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY <%t

// Nothing else uses the exponential, so it is no result.
// CHECK-LABEL: func @chain
// CHECK:       %[[R:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<8xf32>)
// CHECK-NEXT:  ^bb0(%[[IN:.*]]: f32, %{{.*}}: f32):
// CHECK-NEXT:    %[[E:.*]] = math.exp %[[IN]]
// CHECK-NEXT:    %[[P:.*]] = arith.mulf %[[E]], %[[IN]]
// CHECK-NEXT:    linalg.yield %[[P]] : f32
// CHECK-NOT:   linalg.generic
// CHECK:       return %[[R]]
// WHY: remark: fused into its consumer: the kernel has a cost of 21 (limit 384) and 2 operands (limit 32)
// WHY: note: the consumer is here
func.func @chain(%x: tensor<8xf32>) -> tensor<8xf32> {
  %empty = tensor.empty() : tensor<8xf32>
  %e = linalg.exp ins(%x : tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %p = linalg.mul ins(%e, %x : tensor<8xf32>, tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  return %p : tensor<8xf32>
}

// -----

// The producer runs in the consumer's order of loops, and stays a result.
// CHECK-LABEL: func @transposed
// CHECK:       %[[R:.*]]:2 = linalg.generic
// CHECK-SAME:      [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0, d1)>]
// CHECK:       return %[[R]]#0, %[[R]]#1
func.func @transposed(%x: tensor<4x8xf32>, %out: tensor<8x4xf32>) -> (tensor<4x8xf32>, tensor<8x4xf32>) {
  %e = linalg.exp ins(%x : tensor<4x8xf32>) outs(%x : tensor<4x8xf32>) -> tensor<4x8xf32>
  %t = linalg.transpose ins(%e : tensor<4x8xf32>) outs(%out : tensor<8x4xf32>) permutation = [1, 0]
  return %e, %t : tensor<4x8xf32>, tensor<8x4xf32>
}

// -----

// CHECK-LABEL: func @siblings
// CHECK:       %[[R:.*]]:2 = linalg.generic {{.*}} ins(%arg0 : tensor<64x64xf32>) outs(%arg1, %arg2 :
// CHECK:         arith.addf
// CHECK-NEXT:    arith.maximumf
// CHECK:       return %[[R]]#0, %[[R]]#1
// WHY: remark: fused with a sibling: both read a tensor of 16.0 KiB
func.func @siblings(%x: tensor<64x64xf32>, %a: tensor<64xf32>, %b: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<64x64xf32>) outs(%a : tensor<64xf32>) dimensions = [1]
  %max = linalg.reduce { arith.maximumf } ins(%x : tensor<64x64xf32>) outs(%b : tensor<64xf32>) dimensions = [1]
  return %sum, %max : tensor<64xf32>, tensor<64xf32>
}

// -----

// CHECK-LABEL: func @small_siblings
// CHECK-COUNT-2: linalg.generic
func.func @small_siblings(%x: tensor<8x8xf32>, %a: tensor<8xf32>, %b: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<8x8xf32>) outs(%a : tensor<8xf32>) dimensions = [1]
  %max = linalg.reduce { arith.maximumf } ins(%x : tensor<8x8xf32>) outs(%b : tensor<8xf32>) dimensions = [1]
  return %sum, %max : tensor<8xf32>, tensor<8xf32>
}

// -----

// CHECK-LABEL: func @after_reduction
// CHECK-COUNT-3: linalg.generic
// WHY: remark: not fused into its consumer: a reduction is complete only after its last iteration
// WHY: remark: not fused into its consumer: the consumer does not read each element exactly once
func.func @after_reduction(%x: tensor<8x8xf32>, %init: tensor<8xf32>) -> tensor<8x8xf32> {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<8x8xf32>) outs(%init : tensor<8xf32>) dimensions = [1]
  %e = linalg.exp ins(%sum : tensor<8xf32>) outs(%init : tensor<8xf32>) -> tensor<8xf32>
  %b = linalg.broadcast ins(%e : tensor<8xf32>) outs(%x : tensor<8x8xf32>) dimensions = [1]
  return %b : tensor<8x8xf32>
}

// -----

// CHECK-LABEL: func @contraction
// CHECK-COUNT-3: linalg.generic
// WHY: remark: not fused: it is a contraction
// WHY: remark: not fused into its consumer: that is a contraction
func.func @contraction(%x: tensor<8x8xf32>, %init: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %e = linalg.exp ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) -> tensor<8x8xf32>
  %m = linalg.matmul ins(%e, %x : tensor<8x8xf32>, tensor<8x8xf32>) outs(%init : tensor<8x8xf32>) -> tensor<8x8xf32>
  %t = linalg.tanh ins(%m : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %t : tensor<8x8xf32>
}

// -----

// CHECK-LABEL: func @two_orders
// CHECK-COUNT-2: linalg.generic
// WHY: remark: not fused into its consumer: the consumer reads it in two different orders
func.func @two_orders(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %e = linalg.exp ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) -> tensor<8x8xf32>
  %s = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%e, %e : tensor<8x8xf32>, tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %sum = arith.addf %a, %b : f32
    linalg.yield %sum : f32
  } -> tensor<8x8xf32>
  return %s : tensor<8x8xf32>
}

// -----

// Below the insertion, the exponential would need a copy of its input.
// CHECK-LABEL: func @update_between
// CHECK:       math.exp
// CHECK:       tensor.insert
// CHECK:       math.tanh
// WHY: remark: not fused into its consumer: it would pass an update of a tensor that it reads
func.func @update_between(%x: tensor<8xf32>, %s: f32, %i: index) -> (tensor<8xf32>, tensor<8xf32>) {
  %empty = tensor.empty() : tensor<8xf32>
  %e = linalg.exp ins(%x : tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %updated = tensor.insert %s into %x[%i] : tensor<8xf32>
  %t = linalg.tanh ins(%e : tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  return %t, %updated : tensor<8xf32>, tensor<8xf32>
}
