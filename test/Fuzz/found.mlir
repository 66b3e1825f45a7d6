// A small case of each kind of fault that the random programs have found.

// RUN: %expect %s

!vector = tensor<?xf64>
#each = affine_map<(i) -> (i)>
#all = affine_map<(i) -> ()>

// EXPECT: jvp ([1, 2], 3, [0, 0], 1) == 12, 4
// EXPECT: grad ([1, 2], 3) == [3, 3], 4
func.func @sum_starts_from_an_input(%x: !vector, %k: tensor<f64>) -> tensor<f64> {
  %y = linalg.generic {indexing_maps = [#each, #all, #all], iterator_types = ["reduction"]}
      ins(%x, %k : !vector, tensor<f64>) outs(%k : tensor<f64>) {
  ^bb0(%a: f64, %b: f64, %sum: f64):
    %term = arith.mulf %a, %b : f64
    %next = arith.addf %sum, %term : f64
    linalg.yield %next : f64
  } -> tensor<f64>
  return %y : tensor<f64>
}

// EXPECT: vjp ([[2, 0], [0, 3]], [1], [1]) == [6], [[3, 0], [0, 2]], [6]
func.func @loop_sized_by_a_skewed_map(%x: tensor<?x?xf64>, %start: !vector) -> !vector {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i + j)>, affine_map<(i, j) -> (i)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x?xf64>) outs(%start : !vector) {
  ^bb0(%a: f64, %product: f64):
    %next = arith.mulf %product, %a : f64
    linalg.yield %next : f64
  } -> !vector
  return %y : !vector
}

// EXPECT: vmap ([[0, 0]], [5]) == [[5, 0, 0]]
func.func @size_traced_to_an_example(%x: !vector, %padding: f64) -> !vector {
  %c0 = arith.constant 0 : index
  %sine = math.sin %x : !vector
  %size = tensor.dim %sine, %c0 : !vector
  %splat = tensor.splat %padding[%size] : !vector
  %product = arith.mulf %splat, %sine : !vector
  %y = tensor.pad %product low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %padding : f64
  } : !vector to !vector
  return %y : !vector
}

// EXPECT: (zeros((0, 2)), [[1, 2]]) == zeros((0, 4)), [[1, 2]], [[7, 7]]
func.func @empty_parts(%none: tensor<0x2xf64>, %row: tensor<1x2xf64>)
    -> (tensor<0x4xf64>, tensor<1x2xf64>, tensor<1x2xf64>) {
  %seven = arith.constant 7.0 : f64
  %wide = tensor.concat dim(1) %none, %none : (tensor<0x2xf64>, tensor<0x2xf64>) -> tensor<0x4xf64>
  %tall = tensor.concat dim(0) %row, %none : (tensor<1x2xf64>, tensor<0x2xf64>) -> tensor<1x2xf64>
  %padded = tensor.pad %none low[1, 0] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %seven : f64
  } : tensor<0x2xf64> to tensor<1x2xf64>
  return %wide, %tall, %padded : tensor<0x4xf64>, tensor<1x2xf64>, tensor<1x2xf64>
}

// EXPECT: vjp (False, [1], [2, 3], [4, 5]) == [2, 3], [0], [4, 5]
func.func @branches_of_two_shapes(%first: i1, %a: !vector, %b: !vector) -> !vector {
  %y = scf.if %first -> !vector {
    scf.yield %a : !vector
  } else {
    scf.yield %b : !vector
  }
  return %y : !vector
}

// EXPECT: (zeros((2, 0)), zeros((1, 2, 0)), 1) == zeros((2, 2, 0))
func.func @empty_tape_grows(%x: tensor<?x0xf64>, %tape: tensor<?x?x0xf64>, %i: index) -> tensor<?x?x0xf64> {
  %grown = tad.record %x into %tape[%i] grow : tensor<?x0xf64> into tensor<?x?x0xf64>
  return %grown : tensor<?x?x0xf64>
}

// The 2 of the cast is the third size of the slice, and not the second.
// EXPECT: ([[[1], [2]]], zeros((1, 2, 2, 1)), 1, 2) == [[[[1], [2]], [[0], [0]]]]
func.func @inserted_cast(%x: tensor<1x2x1xf64>, %all: tensor<?x?x?x1xf64>, %m: index, %n: index)
    -> tensor<?x?x?x1xf64> {
  %part = tensor.cast %x : tensor<1x2x1xf64> to tensor<?x?x1xf64>
  %y = tensor.insert_slice %part into %all[0, 0, 0, 0] [1, %m, %n, 1] [1, 1, 1, 1]
      : tensor<?x?x1xf64> into tensor<?x?x?x1xf64>
  return %y : tensor<?x?x?x1xf64>
}

// EXPECT: (arange(24.0).reshape(2, 3, 4), 1) == [[13], [17]]
func.func @keeps_one_unit_dimension(%x: tensor<?x?x?xf64>, %i: index) -> tensor<2x1xf64> {
  %y = tensor.extract_slice %x[%i, 0, 1] [1, 2, 1] [1, 1, 2] : tensor<?x?x?xf64> to tensor<2x1xf64>
  return %y : tensor<2x1xf64>
}

// Once its first size is known to be 1, the slice still drops its last dimension.
// EXPECT: (arange(12.0).reshape(2, 3, 2)) == [[6, 8]]
// EXPECT: vjp (zeros((2, 3, 2)), [[1, 2]]) == [[0, 0]], [[[0, 0], [0, 0], [0, 0]], [[1, 0], [2, 0], [0, 0]]]
func.func @size_becomes_one(%x: tensor<?x?x?xf64>) -> tensor<?x2xf64> {
  %one = arith.constant 1 : index
  %y = tensor.extract_slice %x[1, 0, 0] [%one, 2, 1] [1, 1, 1] : tensor<?x?x?xf64> to tensor<?x2xf64>
  return %y : tensor<?x2xf64>
}

// EXPECT: vjp (zeros((0, 3)), zeros(0)) == zeros(0), zeros((0, 3))
func.func @collapse_of_nothing(%x: tensor<0x?xf64>) -> !vector {
  %y = tensor.collapse_shape %x [[0, 1]] : tensor<0x?xf64> into !vector
  return %y : !vector
}
