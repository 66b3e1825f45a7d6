// The cache blocks of a contraction, and which of its operands are copied.

// RUN: tensor-opt %s --split-input-file --tad-cpu-prepare \
// RUN:   --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=haswell" | FileCheck %s

// CHECK-LABEL: func.func @nothing_packed
//   CHECK-NOT:   llvm.alloca
//   CHECK-NOT:   @tad.kernel.copy
//       CHECK: func.func private @tad.kernel.tile
func.func @nothing_packed(%a: tensor<120x64xf32>, %b: tensor<64x64xf32>) -> tensor<120x64xf32> {
  %zeros = arith.constant dense<0.0> : tensor<120x64xf32>
  %c = linalg.matmul ins(%a, %b : tensor<120x64xf32>, tensor<64x64xf32>)
                     outs(%zeros : tensor<120x64xf32>) -> tensor<120x64xf32>
  return %c : tensor<120x64xf32>
}

// -----

// A long K is cut into equal blocks. All but the first add to the result.
// CHECK-LABEL: func.func @blocks
//       CHECK: func.func private @tad.kernel.contract
//       CHECK:   scf.for %[[K:.*]] = %c0{{.*}} to %c3000{{.*}} step %c1000
//       CHECK:     %[[ACCUMULATES:.*]] = arith.cmpi ne, %[[K]], %c0
//       CHECK:     call @tad.kernel.tile6x16.{{[0-9]+}}(%[[ACCUMULATES]],
func.func @blocks(%a: tensor<12x3000xf32>, %b: tensor<3000x16xf32>) -> tensor<12x16xf32> {
  %zeros = arith.constant dense<0.0> : tensor<12x16xf32>
  %c = linalg.matmul ins(%a, %b : tensor<12x3000xf32>, tensor<3000x16xf32>)
                     outs(%zeros : tensor<12x16xf32>) -> tensor<12x16xf32>
  return %c : tensor<12x16xf32>
}

// -----

// The rows of B lie far apart, and each panel of it serves many rows of A.
// CHECK-LABEL: func.func @wide_rhs
//       CHECK: func.func private @tad.kernel.contract
//       CHECK:   %[[PANEL:.*]] = llvm.alloca
//       CHECK:   scf.for
//       CHECK:     call @tad.kernel.copy_64x16xf32.{{[0-9]+}}(%{{.*}}, %[[PANEL]])
//       CHECK:     call @tad.kernel.tile6x16.{{[0-9]+}}(%{{.*}}, %[[PANEL]], %{{.*}})
func.func @wide_rhs(%a: tensor<120x64xf32>, %b: tensor<64x256xf32>) -> tensor<120x256xf32> {
  %zeros = arith.constant dense<0.0> : tensor<120x256xf32>
  %c = linalg.matmul ins(%a, %b : tensor<120x64xf32>, tensor<64x256xf32>)
                     outs(%zeros : tensor<120x256xf32>) -> tensor<120x256xf32>
  return %c : tensor<120x256xf32>
}

// -----

// A B^T: the columns of a panel are not contiguous, so it is transposed into a buffer.
// CHECK-LABEL: func.func @transposed_rhs
//       CHECK: func.func private @tad.kernel.contract
//       CHECK:   %[[PANEL:.*]] = llvm.alloca
//       CHECK:     call @tad.kernel.copy_{{.*}}(%{{.*}}, %[[PANEL]])
//       CHECK:     call @tad.kernel.tile6x16.{{[0-9]+}}(%{{.*}}, %[[PANEL]], %{{.*}})
//       CHECK:   call @tad.kernel.transpose
func.func @transposed_rhs(%a: tensor<48x64xf32>, %b: tensor<32x64xf32>) -> tensor<48x32xf32> {
  %zeros = arith.constant dense<0.0> : tensor<48x32xf32>
  %c = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                      affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<48x64xf32>, tensor<32x64xf32>) outs(%zeros : tensor<48x32xf32>) -> tensor<48x32xf32>
  return %c : tensor<48x32xf32>
}

// -----

// A^T B: each step of K would take a tile far across A, so A is copied tile by tile. It
// shares the cache with B, so the blocks of K are a quarter as long.
// CHECK-LABEL: func.func @transposed_lhs
//       CHECK: func.func private @tad.kernel.contract
//       CHECK:   %[[TILES:.*]] = llvm.alloca
//       CHECK:   scf.for %{{.*}} = %c0{{.*}} to %c512{{.*}} step %c256
//       CHECK:     llvm.getelementptr %[[TILES]]
//       CHECK:     llvm.store {{.*}} : vector<8xf32>
//       CHECK:     call @tad.kernel.tile6x16.{{[0-9]+}}(%{{.*}}, %[[TILES]],
func.func @transposed_lhs(%a: tensor<512x132xf32>, %b: tensor<512x64xf32>) -> tensor<132x64xf32> {
  %zeros = arith.constant dense<0.0> : tensor<132x64xf32>
  %c = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>,
                                      affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<512x132xf32>, tensor<512x64xf32>) outs(%zeros : tensor<132x64xf32>) -> tensor<132x64xf32>
  return %c : tensor<132x64xf32>
}

// -----

// (A B)^T is computed in a row-major buffer and transposed, not scattered.
// CHECK-LABEL: func.func @transposed_result
//       CHECK: func.func private @tad.kernel.contract
//       CHECK:   %[[BUFFER:.*]] = llvm.alloca
//       CHECK:     call @tad.kernel.tile{{.*}}, %[[BUFFER]])
//       CHECK:     call @tad.kernel.copy_{{.*}}(%[[BUFFER]], %{{.*}})
//   CHECK-NOT:   scatter
func.func @transposed_result(%a: tensor<12x512xf32>, %b: tensor<512x32xf32>) -> tensor<32x12xf32> {
  %zeros = arith.constant dense<0.0> : tensor<32x12xf32>
  %c = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                                        affine_map<(m, n, k) -> (n, m)>]
      ins(%a, %b : tensor<12x512xf32>, tensor<512x32xf32>) outs(%zeros : tensor<32x12xf32>) -> tensor<32x12xf32>
  return %c : tensor<32x12xf32>
}

// -----

// A panel of one whole image would need the heap, and so would keep the kernel on one thread.
// CHECK-LABEL: func.func @gradient_of_filters
//       CHECK: func.func private @tad.kernel.contract
//   CHECK-NOT:   aligned_alloc
//       CHECK:   llvm.alloca
//   CHECK-NOT:   aligned_alloc
//       CHECK:   call @tad.kernel.tile
func.func @gradient_of_filters(%x: tensor<4x3x118x118xf32>, %dy: tensor<4x64x112x112xf32>, %dw: tensor<64x3x7x7xf32>)
    -> tensor<64x3x7x7xf32> {
  %sum = linalg.generic {
      indexing_maps = [affine_map<(n, f, h, w, c, i, j) -> (n, c, h + i, w + j)>,
                       affine_map<(n, f, h, w, c, i, j) -> (n, f, h, w)>,
                       affine_map<(n, f, h, w, c, i, j) -> (f, c, i, j)>],
      iterator_types = ["reduction", "parallel", "reduction", "reduction", "parallel", "parallel", "parallel"]}
      ins(%x, %dy : tensor<4x3x118x118xf32>, tensor<4x64x112x112xf32>) outs(%dw : tensor<64x3x7x7xf32>) {
  ^bb0(%a: f32, %b: f32, %total: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.addf %total, %product : f32
    linalg.yield %next : f32
  } -> tensor<64x3x7x7xf32>
  return %sum : tensor<64x3x7x7xf32>
}
