// RUN: tensor-opt %s --linalg-generalize-named-ops --tad-cpu-rematerialize=explain --mlir-print-local-scope 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY <%t

// Each user reads the argument itself, through the composed map.
// CHECK-LABEL: func @transpose
// CHECK:       math.exp
// CHECK:       linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0, d1)>]
// CHECK-SAME:      ins(%arg0 : tensor<4x8xf32>)
// CHECK:         math.tanh
// WHY-COUNT-2: remark: recomputed in a user: it only moves or negates elements, and would take 128 B
func.func @transpose(%x: tensor<4x8xf32>) -> (tensor<8x4xf32>, tensor<8x4xf32>) {
  %empty = tensor.empty() : tensor<8x4xf32>
  %t = linalg.transpose ins(%x : tensor<4x8xf32>) outs(%empty : tensor<8x4xf32>) permutation = [1, 0]
  %a = linalg.exp ins(%t : tensor<8x4xf32>) outs(%empty : tensor<8x4xf32>) -> tensor<8x4xf32>
  %b = linalg.tanh ins(%t : tensor<8x4xf32>) outs(%empty : tensor<8x4xf32>) -> tensor<8x4xf32>
  return %a, %b : tensor<8x4xf32>, tensor<8x4xf32>
}

// An outer product is recomputed in an elementwise user, but not in a contraction.
// CHECK-LABEL: func @outer_product
// CHECK:       %[[OUTER:.*]] = linalg.generic
// CHECK:       linalg.generic {{.*}} ins(%arg0, %arg0, %arg1 :
// CHECK:         arith.mulf
// CHECK-NEXT:    arith.addf
// CHECK:       linalg.generic {{.*}} ins(%[[OUTER]], %arg1 :
// WHY: remark: recomputed in a user: it makes 256 B from smaller inputs, at a cost of 1 (limit 4)
// WHY: remark: not recomputed: the user is a contraction
func.func @outer_product(%v: tensor<8xf32>, %m: tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<8x8xf32>) {
  %empty = tensor.empty() : tensor<8x8xf32>
  %outer = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%v, %v : tensor<8xf32>, tensor<8xf32>) outs(%empty : tensor<8x8xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    linalg.yield %p : f32
  } -> tensor<8x8xf32>
  %sum = linalg.add ins(%outer, %m : tensor<8x8xf32>, tensor<8x8xf32>) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
  %product = linalg.matmul ins(%outer, %m : tensor<8x8xf32>, tensor<8x8xf32>) outs(%m : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %sum, %product : tensor<8x8xf32>, tensor<8x8xf32>
}

// The exponential and the broadcast change places.
// CHECK-LABEL: func @broadcast
// CHECK:       %[[E:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<8xf32>) outs(%{{.*}} : tensor<8xf32>)
// CHECK-NEXT:  ^bb0
// CHECK-NEXT:    math.exp
// CHECK:       %[[B:.*]] = linalg.generic {{.*}} ins(%[[E]] : tensor<8xf32>) outs(%{{.*}} : tensor<8x16xf32>)
// CHECK-NEXT:  ^bb0
// CHECK-NEXT:    linalg.yield
// CHECK:       return %[[B]]
// WHY: remark: computed before it is broadcast: 8 of its 128 elements differ
func.func @broadcast(%v: tensor<8xf32>) -> tensor<8x16xf32> {
  %empty = tensor.empty() : tensor<8x16xf32>
  %b = linalg.broadcast ins(%v : tensor<8xf32>) outs(%empty : tensor<8x16xf32>) dimensions = [1]
  %e = linalg.exp ins(%b : tensor<8x16xf32>) outs(%empty : tensor<8x16xf32>) -> tensor<8x16xf32>
  return %e : tensor<8x16xf32>
}

// CHECK-LABEL: func @splat
// CHECK:       linalg.generic {{.*}} ins(%arg0 : tensor<8xf32>)
// CHECK:         arith.addf %{{.*}}, %arg1
func.func @splat(%x: tensor<8xf32>, %s: f32) -> tensor<8xf32> {
  %splat = tensor.splat %s : tensor<8xf32>
  %y = linalg.add ins(%x, %splat : tensor<8xf32>, tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: func @stored
// CHECK:       %[[E:.*]] = linalg.generic
// CHECK:       %[[S:.*]] = linalg.generic {{.*}} ins(%[[E]], %arg0 :
// CHECK:       linalg.generic {{.*}} ins(%[[S]] :
// WHY: remark: not recomputed: an element has a cost of 20 (limit 4)
// WHY: remark: not recomputed: an input has as many elements as the result
func.func @stored(%x: tensor<8xf32>) -> tensor<8xf32> {
  %e = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %s = linalg.add ins(%e, %x : tensor<8xf32>, tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %t = linalg.tanh ins(%s : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  return %t : tensor<8xf32>
}

// The second loop may be empty, and then the division must not run.
// CHECK-LABEL: func @may_trap
// CHECK-NEXT:  linalg.generic {{.*}} outs(%arg1 : tensor<8x?xi32>)
// CHECK:         arith.divsi
func.func @may_trap(%v: tensor<8xi32>, %init: tensor<8x?xi32>, %n: i32) -> tensor<8x?xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%v : tensor<8xi32>) outs(%init : tensor<8x?xi32>) {
  ^bb0(%in: i32, %out: i32):
    %q = arith.divsi %n, %in : i32
    linalg.yield %q : i32
  } -> tensor<8x?xi32>
  return %y : tensor<8x?xi32>
}

// The input is broadcast, but the initial value is not.
// CHECK-LABEL: func @reads_initial_value
// CHECK-NEXT:  linalg.generic {{.*}} outs(%arg1 : tensor<8x16xf32>)
// CHECK:         arith.addf
func.func @reads_initial_value(%v: tensor<8xf32>, %init: tensor<8x16xf32>) -> tensor<8x16xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%v : tensor<8xf32>) outs(%init : tensor<8x16xf32>) {
  ^bb0(%in: f32, %out: f32):
    %s = arith.addf %in, %out : f32
    linalg.yield %s : f32
  } -> tensor<8x16xf32>
  return %y : tensor<8x16xf32>
}
