#all = affine_map<(i, j) -> (i, j)>
#elementwise = {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
#product = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]}
!batch = tensor<4096x64xf32>
!weights = tensor<64x64xf32>
!tile = tensor<512x64xf32>

func.func @layer(%x: !batch, %w: !weights, %bias: !batch) -> !batch {
  %empty = tensor.empty() : !batch
  %c0 = arith.constant 0 : index
  %c512 = arith.constant 512 : index
  %c4096 = arith.constant 4096 : index

  %y = scf.for %i = %c0 to %c4096 step %c512 iter_args(%rows = %empty) -> !batch {
    %xTile = tensor.extract_slice %x[%i, 0] [512, 64] [1, 1] : !batch to !tile
    %biasTile = tensor.extract_slice %bias[%i, 0] [512, 64] [1, 1] : !batch to !tile
    %hTile = linalg.generic #product ins(%xTile, %w : !tile, !weights) outs(%biasTile : !tile) {
    ^bb0(%a: f32, %b: f32, %sum: f32):
      %p = arith.mulf %a, %b : f32
      %next = arith.addf %sum, %p : f32
      linalg.yield %next : f32
    } -> !tile
    %emptyTile = tensor.extract_slice %empty[%i, 0] [512, 64] [1, 1] : !batch to !tile
    %yTile = linalg.generic #elementwise ins(%hTile : !tile) outs(%emptyTile : !tile) {
    ^bb0(%a: f32, %out: f32):
      %t = math.tanh %a : f32
      linalg.yield %t : f32
    } -> !tile
    %more = tensor.insert_slice %yTile into %rows[%i, 0] [512, 64] [1, 1] : !tile into !batch
    scf.yield %more : !batch
  }

  return %y : !batch
}
