// The example in docs/back-end.md, with all of its result.
// RUN: tensor-opt %s --tad-cpu-fuse -o %t
// RUN: tensor-opt %S/Inputs/layer-tiled.mlir | diff - %t

// RUN: tensor-opt %s --tad-cpu-fuse=explain 2>&1 | FileCheck %s
// CHECK: remark: not fused: it is a contraction, and would lose its microkernel
// CHECK: remark: tiled along d0 by 512 of 4096: 2 ops have a working set of 3.0 MiB, for a cache of 512.0 KiB, and save 2.0 MiB of memory traffic

#all = affine_map<(i, j) -> (i, j)>
#elementwise = {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
#product = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]}
!batch = tensor<4096x64xf32>
!weights = tensor<64x64xf32>

func.func @layer(%x: !batch, %w: !weights, %bias: !batch) -> !batch {
  %empty = tensor.empty() : !batch

  %h = linalg.generic #product ins(%x, %w : !batch, !weights) outs(%bias : !batch) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %p : f32
    linalg.yield %next : f32
  } -> !batch
  %y = linalg.generic #elementwise ins(%h : !batch) outs(%empty : !batch) {
  ^bb0(%a: f32, %out: f32):
    %t = math.tanh %a : f32
    linalg.yield %t : f32
  } -> !batch

  return %y : !batch
}
