func.func @there_and_back(%x: tensor<?xf64>) -> (tensor<?xf64>, index) {
  %c0 = arith.constant 0 : index
  %true = arith.constant true
  %buffer = bufferization.to_buffer %x : tensor<?xf64> to memref<?xf64>
  // Until this is found dead, it keeps the two casts from folding.
  %between = arith.negf %x : tensor<?xf64>
  %tensor = bufferization.to_tensor %buffer : memref<?xf64> to tensor<?xf64>
  %size = tensor.dim %tensor, %c0 : tensor<?xf64>
  %none = arith.muli %size, %c0 : index
  %again = bufferization.to_buffer %tensor : tensor<?xf64> to memref<?xf64>
  %same = bufferization.to_tensor %again : memref<?xf64> to tensor<?xf64>
  %y = arith.select %true, %same, %between : tensor<?xf64>
  return %y, %none : tensor<?xf64>, index
}

func.func @there_and_back_by_hand(%x: tensor<?xf64>) -> (tensor<?xf64>, index) {
  %c0 = arith.constant 0 : index
  return %x, %c0 : tensor<?xf64>, index
}
