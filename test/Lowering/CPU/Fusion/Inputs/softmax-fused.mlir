#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
!matrix = tensor<64x256xf32>
!vector = tensor<64xf32>

func.func @exp_and_sum(%x: !matrix, %max: !vector, %zeros: !vector) -> (!matrix, !vector) {
  %empty = tensor.empty() : !matrix

  %exp, %sum = linalg.generic {indexing_maps = [#all, #row, #all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x, %max : !matrix, !vector) outs(%empty, %zeros : !matrix, !vector) {
  ^bb0(%a: f32, %m: f32, %out: f32, %total: f32):
    %shifted = arith.subf %a, %m : f32
    %e = math.exp %shifted : f32
    %next = arith.addf %total, %e : f32
    linalg.yield %e, %next : f32, f32
  } -> (!matrix, !vector)

  return %exp, %sum : !matrix, !vector
}
