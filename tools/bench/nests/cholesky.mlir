// A Cholesky factorization in place, by dot products.
!Matrix = memref<300x300xf64>
#same = affine_map<(i) -> (i)>
func.func @main(%a: !Matrix) {
  affine.for %i = 0 to 300 {
    affine.for %j = 0 to #same(%i) {
      affine.for %k = 0 to #same(%j) {
        %aik = affine.load %a[%i, %k] : !Matrix
        %ajk = affine.load %a[%j, %k] : !Matrix
        %term = arith.mulf %aik, %ajk : f64
        %old = affine.load %a[%i, %j] : !Matrix
        %new = arith.subf %old, %term : f64
        affine.store %new, %a[%i, %j] : !Matrix
      }
      %rest = affine.load %a[%i, %j] : !Matrix
      %pivot = affine.load %a[%j, %j] : !Matrix
      %aij = arith.divf %rest, %pivot : f64
      affine.store %aij, %a[%i, %j] : !Matrix
    }
    affine.for %k = 0 to #same(%i) {
      %aik = affine.load %a[%i, %k] : !Matrix
      %square = arith.mulf %aik, %aik : f64
      %old = affine.load %a[%i, %i] : !Matrix
      %new = arith.subf %old, %square : f64
      affine.store %new, %a[%i, %i] : !Matrix
    }
    %rest = affine.load %a[%i, %i] : !Matrix
    %root = math.sqrt %rest : f64
    affine.store %root, %a[%i, %i] : !Matrix
  }
  return
}
