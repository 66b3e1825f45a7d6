// Each comment says what MLIR 22's rewrites do to the function below it.
// RUN: %expect %s

// A copy of the diagonal is taken for a copy of the whole.
// EXPECT: ([[1.0, 2], [3, 4]], zeros((2, 2))) == [[1, 0], [0, 4]]
func.func @copy_of_diagonal(%x: tensor<2x2xf64>, %out: tensor<2x2xf64>) -> tensor<2x2xf64> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2x2xf64>) outs(%out : tensor<2x2xf64>) {
  ^bb0(%new: f64, %old: f64):
    linalg.yield %new : f64
  } -> tensor<2x2xf64>
  return %r : tensor<2x2xf64>
}

func.func private @remember(%cell: memref<f64>, %x: f64, %running: f64) -> f64 {
  memref.store %x, %cell[] : memref<f64>
  return %running : f64
}

// The call is erased with the unused result that it feeds.
// EXPECT: (3.0, [5.0, 5]) == 5
func.func @effect_in_dead_cycle(%start: f64, %x: tensor<2xf64>) -> f64 {
  %cell = memref.alloca() : memref<f64>
  memref.store %start, %cell[] : memref<f64>
  %out = tensor.from_elements %start : tensor<f64>
  %unused = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<2xf64>) outs(%out : tensor<f64>) {
  ^bb0(%element: f64, %running: f64):
    %next = func.call @remember(%cell, %element, %running) : (memref<f64>, f64, f64) -> f64
    linalg.yield %next : f64
  } -> tensor<f64>
  %r = memref.load %cell[] : memref<f64>
  return %r : f64
}

// Poison is put into a constant, which crashes.
// EXPECT: (0) == 3
func.func @poison_element(%i: index) -> f64 {
  %three = arith.constant 3.0 : f64
  %poison = ub.poison : f64
  %pair = tensor.from_elements %three, %poison : tensor<2xf64>
  %r = tensor.extract %pair[%i] : tensor<2xf64>
  return %r : f64
}

// The body moves to the read, past the store.
// EXPECT: (3.0, 9.0, 1) == 3
func.func @generate_loads(%old: f64, %new: f64, %i: index) -> f64 {
  %cell = memref.alloca() : memref<f64>
  memref.store %old, %cell[] : memref<f64>
  %copies = tensor.generate {
  ^bb0(%j: index):
    %held = memref.load %cell[] : memref<f64>
    tensor.yield %held : f64
  } : tensor<2xf64>
  memref.store %new, %cell[] : memref<f64>
  %r = tensor.extract %copies[%i] : tensor<2xf64>
  return %r : f64
}

// CSE merges the two pads, across the store.
// EXPECT: (3.0, 9.0, [1.0]) == [3, 1], [9, 1]
func.func @pads_load(%old: f64, %new: f64, %x: tensor<1xf64>) -> (tensor<2xf64>, tensor<2xf64>) {
  %cell = memref.alloca() : memref<f64>
  memref.store %old, %cell[] : memref<f64>
  %before = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    %held = memref.load %cell[] : memref<f64>
    tensor.yield %held : f64
  } : tensor<1xf64> to tensor<2xf64>
  memref.store %new, %cell[] : memref<f64>
  %after = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    %held = memref.load %cell[] : memref<f64>
    tensor.yield %held : f64
  } : tensor<1xf64> to tensor<2xf64>
  return %before, %after : tensor<2xf64>, tensor<2xf64>
}

// The padding is added to the offset without regard to the stride. A tangent takes this form too.
// EXPECT: ([1.0, 2]) == [0, 0, 1, 0, 2, 0]
// EXPECT: vjp ([1.0, 2], arange(6.0)) == [0, 0, 1, 0, 2, 0], [2, 4]
// EXPECT: jvp ([1.0, 2], [3.0, 4]) == [0, 0, 1, 0, 2, 0], [0, 0, 3, 0, 4, 0]
func.func @strided_write_of_pad(%x: tensor<2xf64>) -> tensor<6xf64> {
  %zero = arith.constant 0.0 : f64
  %padded = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %zero : f64
  } : tensor<2xf64> to tensor<3xf64>
  %empty = tensor.empty() : tensor<6xf64>
  %zeros = linalg.fill ins(%zero : f64) outs(%empty : tensor<6xf64>) -> tensor<6xf64>
  %r = tensor.insert_slice %padded into %zeros[0] [3] [2] : tensor<3xf64> into tensor<6xf64>
  return %r : tensor<6xf64>
}

// The reversed write is taken to lie elsewhere, so the padding is not written over it.
// EXPECT: ([9.0], [1.0, 2, 3, 4]) == [4, 0, 9, 1]
func.func @pad_over_reversed_write(%x: tensor<1xf64>, %y: tensor<4xf64>) -> tensor<4xf64> {
  %zero = arith.constant 0.0 : f64
  %empty = tensor.empty() : tensor<4xf64>
  %zeros = linalg.fill ins(%zero : f64) outs(%empty : tensor<4xf64>) -> tensor<4xf64>
  %reversed = tensor.insert_slice %y into %zeros[3] [4] [-1] : tensor<4xf64> into tensor<4xf64>
  %padded = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %zero : f64
  } : tensor<1xf64> to tensor<2xf64>
  %r = tensor.insert_slice %padded into %reversed[1] [2] [1] : tensor<2xf64> into tensor<4xf64>
  return %r : tensor<4xf64>
}

// Padding that is not constant is taken for none.
// EXPECT: (7.0) == [[1, 1], [1, 7]]
func.func @padded_pack_of_ones(%padding: f64) -> tensor<2x2xf64> {
  %ones = arith.constant dense<1.0> : tensor<3xf64>
  %tiles = tensor.empty() : tensor<2x2xf64>
  %r = linalg.pack %ones padding_value(%padding : f64) inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<3xf64> -> tensor<2x2xf64>
  return %r : tensor<2x2xf64>
}

// The two ops cancel, as if equal dynamic types had equal sizes.
// EXPECT: ([1.0, 2, 3, 4], 3) == [1, 2, 3]
func.func @shorter_unpack(%x: tensor<?xf64>, %n: index) -> tensor<?xf64> {
  %tiles = tensor.empty() : tensor<2x2xf64>
  %packed = linalg.pack %x inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<?xf64> -> tensor<2x2xf64>
  %out = tensor.empty(%n) : tensor<?xf64>
  %r = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [2] into %out : tensor<2x2xf64> -> tensor<?xf64>
  return %r : tensor<?xf64>
}

// The slice is folded into the unpack, which cannot drop a row.
// EXPECT: (arange(12.0).reshape(3, 2, 2)) == arange(8).reshape(2, 4)
func.func @rows_of_unpack(%x: tensor<3x2x2xf64>) -> tensor<2x4xf64> {
  %out = tensor.empty() : tensor<3x4xf64>
  %rows = linalg.unpack %x inner_dims_pos = [1] inner_tiles = [2] into %out : tensor<3x2x2xf64> -> tensor<3x4xf64>
  %r = tensor.extract_slice %rows[0, 0] [2, 4] [1, 1] : tensor<3x4xf64> to tensor<2x4xf64>
  return %r : tensor<2x4xf64>
}

// The copy is rebuilt without its cast.
// EXPECT: (int8([-1, 3]), 0.0) == [255, 3]
func.func @unsigned_copy_over_fill(%x: tensor<2xi8>, %v: f64) -> tensor<2xf64> {
  %empty = tensor.empty() : tensor<2xf64>
  %filled = linalg.fill ins(%v : f64) outs(%empty : tensor<2xf64>) -> tensor<2xf64>
  %r = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%x : tensor<2xi8>) outs(%filled : tensor<2xf64>) -> tensor<2xf64>
  return %r : tensor<2xf64>
}

// The copy becomes a fill with a scalar of the wrong type.
// EXPECT: (float32(3), zeros(2)) == [3, 3]
func.func @widening_copy_of_fill(%v: f32, %out: tensor<2xf64>) -> tensor<2xf64> {
  %empty = tensor.empty() : tensor<2xf32>
  %filled = linalg.fill ins(%v : f32) outs(%empty : tensor<2xf32>) -> tensor<2xf32>
  %r = linalg.copy ins(%filled : tensor<2xf32>) outs(%out : tensor<2xf64>) -> tensor<2xf64>
  return %r : tensor<2xf64>
}

// The result loses its static type.
// EXPECT: (3.0, 2) == [3, 3, 3, 3]
func.func @concat_of_fills(%v: f64, %n: index) -> tensor<4xf64> {
  %empty = tensor.empty(%n) : tensor<?xf64>
  %half = linalg.fill ins(%v : f64) outs(%empty : tensor<?xf64>) -> tensor<?xf64>
  %r = tensor.concat dim(0) %half, %half : (tensor<?xf64>, tensor<?xf64>) -> tensor<4xf64>
  return %r : tensor<4xf64>
}
