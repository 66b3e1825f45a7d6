// The example in docs/back-end.md, with all of its result.
// RUN: tensor-opt %s --tad-cpu-fuse -o %t
// RUN: tensor-opt %S/Inputs/softmax-fused.mlir | diff - %t

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
!matrix = tensor<64x256xf32>
!vector = tensor<64xf32>

func.func @exp_and_sum(%x: !matrix, %max: !vector, %zeros: !vector) -> (!matrix, !vector) {
  %empty = tensor.empty() : !matrix

  %maxes = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%max : !vector) outs(%empty : !matrix) {
  ^bb0(%m: f32, %out: f32):
    linalg.yield %m : f32
  } -> !matrix
  %exp = linalg.generic {indexing_maps = [#all, #all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %maxes : !matrix, !matrix) outs(%empty : !matrix) {
  ^bb0(%a: f32, %m: f32, %out: f32):
    %shifted = arith.subf %a, %m : f32
    %e = math.exp %shifted : f32
    linalg.yield %e : f32
  } -> !matrix
  %sum = linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%exp : !matrix) outs(%zeros : !vector) {
  ^bb0(%e: f32, %total: f32):
    %next = arith.addf %total, %e : f32
    linalg.yield %next : f32
  } -> !vector

  return %exp, %sum : !matrix, !vector
}
