// Gaussian elimination in place, without pivoting.
!Matrix = memref<300x300xf64>
#next = affine_map<(k) -> (k + 1)>
func.func @main(%a: !Matrix) {
  affine.for %k = 0 to 300 {
    affine.for %i = #next(%k) to 300 {
      %below = affine.load %a[%i, %k] : !Matrix
      %pivot = affine.load %a[%k, %k] : !Matrix
      %factor = arith.divf %below, %pivot : f64
      affine.store %factor, %a[%i, %k] : !Matrix
      affine.for %j = #next(%k) to 300 {
        %akj = affine.load %a[%k, %j] : !Matrix
        %term = arith.mulf %factor, %akj : f64
        %old = affine.load %a[%i, %j] : !Matrix
        %new = arith.subf %old, %term : f64
        affine.store %new, %a[%i, %j] : !Matrix
      }
    }
  }
  return
}
