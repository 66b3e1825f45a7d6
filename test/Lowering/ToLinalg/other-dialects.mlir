// Ops that the back end compiles by rewriting them away.
// RUN: %expect %s

// EXPECT: value_and_grad ([[1.0, 2, 3], [4, 5, 6]]) == 6, [[6, 0, 0], [0, 0, 0]]
func.func @shapes(%x: tensor<2x3xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %shape = shape.shape_of %x : tensor<2x3xf64> -> tensor<2xindex>
  %row = shape.const_shape [3] : tensor<1xindex>
  %fits = shape.cstr_broadcastable %shape, %row : tensor<2xindex>, tensor<1xindex>
  %count = shape.assuming %fits -> index {
    %both = shape.broadcast %shape, %row : tensor<2xindex>, tensor<1xindex> -> tensor<2xindex>
    %n = shape.num_elements %both : tensor<2xindex> -> index
    shape.assuming_yield %n : index
  }
  %integer = arith.index_cast %count : index to i64
  %factor = arith.sitofp %integer : i64 to f64
  %first = tensor.extract %x[%c0, %c0] : tensor<2x3xf64>
  %y = arith.mulf %first, %factor : f64
  return %y : f64
}

// EXPECT: (2.0) == 2
func.func @cloned(%x: f64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %true = arith.constant true
  %cell = memref.alloca() : memref<f64>
  memref.store %x, %cell[] : memref<f64>
  %copy = bufferization.clone %cell : memref<f64> to memref<f64>
  memref.store %zero, %cell[] : memref<f64>
  %y = memref.load %copy[] : memref<f64>
  bufferization.dealloc (%copy : memref<f64>) if (%true)
  return %y : f64
}
