// Multiplies %y by %x, and returns what %y began with.
func.func @scale(%x: memref<?xf64>, %y: memref<?xf64>) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xf64>
  %before = bufferization.to_tensor %y : memref<?xf64> to tensor<?xf64>
  affine.for %i = 0 to %n {
    %a = affine.load %x[%i] : memref<?xf64>
    %b = affine.load %y[%i] : memref<?xf64>
    %product = arith.mulf %a, %b : f64
    affine.store %product, %y[%i] : memref<?xf64>
  }
  return %before : tensor<?xf64>
}
