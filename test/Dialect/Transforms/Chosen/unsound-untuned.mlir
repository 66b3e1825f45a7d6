// Each comment says what MLIR 22's rewrites do to the function below it. These would take
// any module that held them off the tuned path, so they are kept apart.
// RUN: %expect %s

// The load reads the tensor, and so misses the store.
// EXPECT: ([1.0, 2], 9.0, 0) == 9
func.func @store_to_buffer(%x: tensor<2xf64>, %new: f64, %i: index) -> f64 {
  %c0 = arith.constant 0 : index
  %twice = arith.addf %x, %x : tensor<2xf64>
  %buffer = bufferization.to_buffer %twice : tensor<2xf64> to memref<2xf64>
  memref.store %new, %buffer[%i] : memref<2xf64>
  %r = memref.load %buffer[%c0] : memref<2xf64>
  return %r : f64
}

// The jump becomes a select between tensors of different sizes.
// EXPECT: ([1.0, 2, 3], [5.0], True) == [1, 2, 3]
func.func @two_sizes_by_jump(%a: tensor<?xf64>, %b: tensor<?xf64>, %c: i1) -> tensor<?xf64> {
  cf.cond_br %c, ^join(%a : tensor<?xf64>), ^join(%b : tensor<?xf64>)
^join(%r: tensor<?xf64>):
  return %r : tensor<?xf64>
}
