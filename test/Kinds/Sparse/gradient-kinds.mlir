// RUN: tensor-opt %s --tad-gradient-kinds | FileCheck %s

!T = tensor<1000x3xf32>
!R = tensor<8x3xf32>
!I = tensor<8xindex>
#id = affine_map<(i, j) -> (i, j)>
#all = affine_map<(i, j) -> ()>

// The call is inlined into each user.
func.func private @gradient(%rows: !R, %ids: !I) -> !T {
  %zeros = arith.constant dense<0.0> : !T
  %g = tad.scatter_add %rows into %zeros[%ids] coordinates [-1, 1] index_dims [0] : (!R, !T, !I) -> !T
  return %g : !T
}

// CHECK-LABEL: @scaled(
// CHECK-SAME: {{$}}
// CHECK-NOT: 1000x3
// CHECK: %[[G:.*]] = tad.sparse_rows %{{.*}} at %arg1
// CHECK-NEXT: return %[[G]]
func.func @scaled(%rows: !R, %ids: !I, %rate: tensor<f32>) -> !T {
  %g = call @gradient(%rows, %ids) : (!R, !I) -> !T
  %e = tensor.empty() : !T
  %rates = linalg.broadcast ins(%rate : tensor<f32>) outs(%e : !T) dimensions = [0, 1]
  %r = linalg.mul ins(%rates, %g : !T, !T) outs(%e : !T) -> !T
  return %r : !T
}

// No ids are merged for a linear step.
// CHECK-LABEL: @step(
// CHECK-SAME: {{$}}
// CHECK-NOT: {{1000x3|unpack_rows}}
// CHECK: %[[NEW:.*]] = tad.scatter_add %{{.*}} into %arg0[%arg2]
// CHECK-NEXT: return %[[NEW]]
func.func @step(%table: !T, %rows: !R, %ids: !I, %rate: f32) -> !T {
  %g = call @gradient(%rows, %ids) : (!R, !I) -> !T
  %rates = tensor.splat %rate : !T
  %change = arith.mulf %rates, %g : !T
  %r = arith.subf %table, %change : !T
  return %r : !T
}

// CHECK-LABEL: @clipped(
// CHECK-SAME: {{$}}
// CHECK-NOT: 1000x3
// CHECK: %[[G:.*]] = tad.sparse_rows {{.*$}}
// CHECK-NEXT: tad.unpack_rows %[[G]] {{.*$}}
// CHECK-NOT: 1000x3
// CHECK: tad.scatter_add %{{.*}} into %arg0[%arg2]
func.func @clipped(%table: !T, %rows: !R, %ids: !I) -> !T {
  %g = call @gradient(%rows, %ids) : (!R, !I) -> !T
  %squares = arith.mulf %g, %g : !T
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce {arith.addf} ins(%squares : !T) outs(%zero : tensor<f32>) dimensions = [0, 1]
  %norm = math.sqrt %sum : tensor<f32>
  %r = linalg.generic {indexing_maps = [#id, #all, #id], iterator_types = ["parallel", "parallel"]}
      ins(%g, %norm : !T, tensor<f32>) outs(%table : !T) {
  ^bb0(%slope: f32, %length: f32, %weight: f32):
    %unit = arith.divf %slope, %length : f32
    %new = arith.subf %weight, %unit : f32
    linalg.yield %new : f32
  } -> !T
  return %r : !T
}

// CHECK-LABEL: @in_a_loop(
// CHECK: scf.for
// CHECK: tad.record
// CHECK-NOT: 1000x3
// CHECK: tad.scatter_add %{{.*}} into %arg0[{{.*}} coordinates [-1, 2] index_dims [0, 1]
func.func @in_a_loop(%table: !T, %rows: !R, %ids: !I, %n: index) -> !T {
  %zeros = arith.constant dense<0.0> : !T
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %g = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zeros) -> !T {
    %one = func.call @gradient(%rows, %ids) : (!R, !I) -> !T
    %next = arith.addf %sum, %one : !T
    scf.yield %next : !T
  }
  %r = arith.subf %table, %g : !T
  return %r : !T
}

// CHECK-LABEL: @read_through_a_function(
// CHECK: tad.unpack_rows {{.*$}}
// CHECK-NOT: 1000x3
// CHECK: math.exp %{{.*}} : f32
// CHECK: return
func.func @read_through_a_function(%rows: !R, %ids: !I) -> !R {
  %g = call @gradient(%rows, %ids) : (!R, !I) -> !T
  %e = math.exp %g : !T
  %r = tad.gather %e[%ids] coordinates [-1, 1] index_dims [0] : (!T, !I) -> !R
  return %r : !R
}

// Nothing would gain from a tape.
// CHECK-LABEL: @dense_result_of_a_loop(
// CHECK-NOT: tad.record
// CHECK: tad.scatter_add
// CHECK-NEXT: scf.yield
func.func @dense_result_of_a_loop(%rows: !R, %ids: !I, %n: index) -> !T {
  %zeros = arith.constant dense<0.0> : !T
  %g = scf.for %i = %n to %n step %n iter_args(%sum = %zeros) -> !T {
    %next = tad.scatter_add %rows into %sum[%ids] coordinates [-1, 1] index_dims [0] : (!R, !T, !I) -> !T
    scf.yield %next : !T
  }
  return %g : !T
}

// CHECK-LABEL: @nonzero_at_zero(
// CHECK: %[[G:.*]] = tad.sparse_rows
// CHECK: math.exp %[[G]]
// CHECK: arith.divf %arg0, %[[G]]
func.func @nonzero_at_zero(%table: !T, %rows: !R, %ids: !I) -> (!T, !T) {
  %g = call @gradient(%rows, %ids) : (!R, !I) -> !T
  %e = math.exp %g : !T
  %q = arith.divf %table, %g : !T
  return %e, %q : !T, !T
}

// CHECK-LABEL: @more_ids_than_rows(
// CHECK: %[[G:.*]] = tad.sparse_rows
// CHECK: arith.mulf %[[G]], %[[G]]
func.func @more_ids_than_rows(%rows: tensor<500xf32>, %ids: tensor<500xindex>) -> tensor<10xf32> {
  %g = tad.sparse_rows %rows at %ids : tensor<500xf32>, tensor<500xindex> -> tensor<10xf32>
  %r = arith.mulf %g, %g : tensor<10xf32>
  return %r : tensor<10xf32>
}
