// C = alpha A B + beta C.
!Matrix = memref<256x256xf64>
func.func @main(%alpha: f64, %beta: f64, %c: !Matrix, %a: !Matrix, %b: !Matrix) {
  affine.for %i = 0 to 256 {
    affine.for %j = 0 to 256 {
      %old = affine.load %c[%i, %j] : !Matrix
      %scaled = arith.mulf %old, %beta : f64
      affine.store %scaled, %c[%i, %j] : !Matrix
    }
    affine.for %k = 0 to 256 {
      affine.for %j = 0 to 256 {
        %aik = affine.load %a[%i, %k] : !Matrix
        %bkj = affine.load %b[%k, %j] : !Matrix
        %factor = arith.mulf %alpha, %aik : f64
        %term = arith.mulf %factor, %bkj : f64
        %old = affine.load %c[%i, %j] : !Matrix
        %new = arith.addf %old, %term : f64
        affine.store %new, %c[%i, %j] : !Matrix
      }
    }
  }
  return
}
