// RUN: tensor-opt %s --linalg-generalize-named-ops --tad-cpu-hoist-transposes=explain --mlir-print-local-scope 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY <%t

#lhs = affine_map<(i, j, k) -> (i, k)>
#transposed = affine_map<(i, j, k) -> (j, k)>
#out = affine_map<(i, j, k) -> (i, j)>

// CHECK-LABEL: func @invariant
// CHECK:       %[[T:.*]] = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1, d0)>]
// CHECK-SAME:      ins(%arg1 : tensor<16x32xf32>) outs(%{{.*}} : tensor<32x16xf32>)
// CHECK:       scf.for
// CHECK-NEXT:    linalg.generic {{.*}} affine_map<(d0, d1, d2) -> (d2, d1)>, {{.*}} ins(%arg0, %[[T]] :
// WHY: remark: factor transposed before the loop: each iteration would pack its 2.0 KiB
func.func @invariant(%x: tensor<4x32xf32>, %w: tensor<16x32xf32>, %init: tensor<4x16xf32>, %from: index, %to: index, %step: index) -> tensor<4x16xf32> {
  %r = scf.for %i = %from to %to step %step iter_args(%sum = %init) -> tensor<4x16xf32> {
    %next = linalg.matmul indexing_maps = [#lhs, #transposed, #out]
        ins(%x, %w : tensor<4x32xf32>, tensor<16x32xf32>) outs(%sum : tensor<4x16xf32>) -> tensor<4x16xf32>
    scf.yield %next : tensor<4x16xf32>
  }
  return %r : tensor<4x16xf32>
}

// CHECK-LABEL: func @contiguous
// CHECK-NEXT:  scf.for
func.func @contiguous(%x: tensor<4x32xf32>, %w: tensor<32x16xf32>, %init: tensor<4x16xf32>, %from: index, %to: index, %step: index) -> tensor<4x16xf32> {
  %r = scf.for %i = %from to %to step %step iter_args(%sum = %init) -> tensor<4x16xf32> {
    %next = linalg.matmul ins(%x, %w : tensor<4x32xf32>, tensor<32x16xf32>) outs(%sum : tensor<4x16xf32>) -> tensor<4x16xf32>
    scf.yield %next : tensor<4x16xf32>
  }
  return %r : tensor<4x16xf32>
}

// CHECK-LABEL: func @carried
// CHECK-NEXT:  scf.for
// WHY: remark: factor not transposed before the loop: it changes in the loop
func.func @carried(%x: tensor<16x16xf32>, %from: index, %to: index, %step: index) -> tensor<16x16xf32> {
  %r = scf.for %i = %from to %to step %step iter_args(%w = %x) -> tensor<16x16xf32> {
    %next = linalg.matmul indexing_maps = [#lhs, #transposed, #out]
        ins(%x, %w : tensor<16x16xf32>, tensor<16x16xf32>) outs(%x : tensor<16x16xf32>) -> tensor<16x16xf32>
    scf.yield %next : tensor<16x16xf32>
  }
  return %r : tensor<16x16xf32>
}

// CHECK-LABEL: func @narrow
// CHECK-NEXT:  scf.for
// WHY: remark: factor not transposed before the loop: it has 4 columns (threshold 8)
func.func @narrow(%x: tensor<4x32xf32>, %init: tensor<4x4xf32>, %from: index, %to: index, %step: index) -> tensor<4x4xf32> {
  %r = scf.for %i = %from to %to step %step iter_args(%sum = %init) -> tensor<4x4xf32> {
    %next = linalg.matmul indexing_maps = [#lhs, #transposed, #out]
        ins(%x, %x : tensor<4x32xf32>, tensor<4x32xf32>) outs(%sum : tensor<4x4xf32>) -> tensor<4x4xf32>
    scf.yield %next : tensor<4x4xf32>
  }
  return %r : tensor<4x4xf32>
}
