// Adds A Aᵀ to the lower triangle of C.
!Matrix = memref<256x256xf64>
func.func @main(%c: !Matrix, %a: !Matrix) {
  affine.for %i = 0 to 256 {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      affine.for %k = 0 to 256 {
        %aik = affine.load %a[%i, %k] : !Matrix
        %ajk = affine.load %a[%j, %k] : !Matrix
        %term = arith.mulf %aik, %ajk : f64
        %old = affine.load %c[%i, %j] : !Matrix
        %new = arith.addf %old, %term : f64
        affine.store %new, %c[%i, %j] : !Matrix
      }
    }
  }
  return
}
