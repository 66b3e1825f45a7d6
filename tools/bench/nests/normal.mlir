// y += Aᵀ (A x), a row at a time.
!Matrix = memref<1500x1200xf64>
!Vector = memref<1200xf64>
func.func @main(%a: !Matrix, %x: !Vector, %y: !Vector) {
  %zero = arith.constant 0.0 : f64
  affine.for %i = 0 to 1500 {
    %dot = affine.for %j = 0 to 1200 iter_args(%sum = %zero) -> f64 {
      %aij = affine.load %a[%i, %j] : !Matrix
      %xj = affine.load %x[%j] : !Vector
      %term = arith.mulf %aij, %xj : f64
      %next = arith.addf %sum, %term : f64
      affine.yield %next : f64
    }
    affine.for %j = 0 to 1200 {
      %aij = affine.load %a[%i, %j] : !Matrix
      %term = arith.mulf %aij, %dot : f64
      %old = affine.load %y[%j] : !Vector
      %new = arith.addf %old, %term : f64
      affine.store %new, %y[%j] : !Vector
    }
  }
  return
}
