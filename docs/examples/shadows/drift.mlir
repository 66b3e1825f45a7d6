// double drift(double rate, double u[n], const double w[n]):
// u[i] += rate * w[i], and the result is the sum of the squares of u.
func.func @drift(%rate: f64, %u: memref<?xf64>, %w: memref<?xf64>) -> f64
    attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %n = memref.dim %u, %c0 : memref<?xf64>
  %energy = memref.alloca() : memref<f64>
  affine.store %zero, %energy[] : memref<f64>
  affine.for %i = 0 to %n {
    %old = affine.load %u[%i] : memref<?xf64>
    %wind = affine.load %w[%i] : memref<?xf64>
    %step = arith.mulf %rate, %wind : f64
    %new = arith.addf %old, %step : f64
    affine.store %new, %u[%i] : memref<?xf64>
    %square = arith.mulf %new, %new : f64
    %partial = affine.load %energy[] : memref<f64>
    %sum = arith.addf %partial, %square : f64
    affine.store %sum, %energy[] : memref<f64>
  }
  %result = affine.load %energy[] : memref<f64>
  return %result : f64
}
