func.func @generic_operands(%x: tensor<?x1xf64>, %y: tensor<4x1xf64>, %sum: tensor<1xf64>) -> (tensor<?x1xf64>, tensor<?x1xf64>) {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>,
                       affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>],
      iterator_types = ["reduction", "parallel"]}
      ins(%y, %y, %x : tensor<4x1xf64>, tensor<4x1xf64>, tensor<?x1xf64>) outs(%x, %sum : tensor<?x1xf64>, tensor<1xf64>) {
  ^bb0(%a: f64, %again: f64, %unused: f64, %old: f64, %running: f64):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = arith.subi %i, %j : index
    %whole = arith.index_cast %k : index to i32
    %weight = arith.sitofp %whole : i32 to f64
    %product = arith.mulf %a, %weight : f64
    %new = arith.subf %product, %again : f64
    %total = arith.addf %running, %old : f64
    linalg.yield %new, %total : f64, f64
  } -> (tensor<?x1xf64>, tensor<1xf64>)
  %copy = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"]}
      ins(%y : tensor<4x1xf64>) outs(%x : tensor<?x1xf64>) {
  ^bb0(%a: f64, %old: f64):
    linalg.yield %a : f64
  } -> tensor<?x1xf64>
  return %r#0, %copy : tensor<?x1xf64>, tensor<?x1xf64>
}

// The sizes are equal, so that a wrong order of dimensions shows in the numbers.
func.func @transposes(%x: tensor<2x2x2xi8>, %out: tensor<2x2x2xi8>, %v: i8) -> (tensor<2x2x2xi8>, tensor<2x2x2xi8>, tensor<2x2x2xi8>) {
  %0 = linalg.transpose ins(%x : tensor<2x2x2xi8>) outs(%out : tensor<2x2x2xi8>) permutation = [0, 1, 2]
  %turned = linalg.transpose ins(%x : tensor<2x2x2xi8>) outs(%out : tensor<2x2x2xi8>) permutation = [1, 2, 0]
  %1 = linalg.transpose ins(%turned : tensor<2x2x2xi8>) outs(%out : tensor<2x2x2xi8>) permutation = [1, 0, 2]
  %filled = linalg.fill ins(%v : i8) outs(%x : tensor<2x2x2xi8>) -> tensor<2x2x2xi8>
  %2 = linalg.transpose ins(%filled : tensor<2x2x2xi8>) outs(%out : tensor<2x2x2xi8>) permutation = [2, 0, 1]
  return %0, %1, %2 : tensor<2x2x2xi8>, tensor<2x2x2xi8>, tensor<2x2x2xi8>
}

func.func @broadcasts(%row: tensor<2xi8>, %x: tensor<2x2xi8>, %out: tensor<2x2x2xi8>) -> (tensor<2x2x2xi8>, tensor<2x2x2xi8>, tensor<2x2xi8>) {
  %rows = linalg.broadcast ins(%row : tensor<2xi8>) outs(%x : tensor<2x2xi8>) dimensions = [0]
  %0 = linalg.broadcast ins(%rows : tensor<2x2xi8>) outs(%out : tensor<2x2x2xi8>) dimensions = [2]
  %planes = linalg.broadcast ins(%x : tensor<2x2xi8>) outs(%out : tensor<2x2x2xi8>) dimensions = [1]
  %1 = linalg.transpose ins(%planes : tensor<2x2x2xi8>) outs(%out : tensor<2x2x2xi8>) permutation = [1, 2, 0]
  %empty = tensor.empty() : tensor<2x2xi8>
  %2 = linalg.broadcast ins(%x : tensor<2x2xi8>) outs(%empty : tensor<2x2xi8>) dimensions = []
  return %0, %1, %2 : tensor<2x2x2xi8>, tensor<2x2x2xi8>, tensor<2x2xi8>
}
