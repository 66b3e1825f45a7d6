// Explicit steps of the heat equation, from one grid to the other and back.
!Grid = memref<200x200xf64>
func.func @main(%u: !Grid, %v: !Grid) {
  %rate = arith.constant 0.2 : f64
  %four = arith.constant 4.0 : f64
  affine.for %t = 0 to 50 {
    affine.for %i = 1 to 199 {
      affine.for %j = 1 to 199 {
        %here = affine.load %u[%i, %j] : !Grid
        %north = affine.load %u[%i - 1, %j] : !Grid
        %south = affine.load %u[%i + 1, %j] : !Grid
        %west = affine.load %u[%i, %j - 1] : !Grid
        %east = affine.load %u[%i, %j + 1] : !Grid
        %two = arith.addf %north, %south : f64
        %three = arith.addf %two, %west : f64
        %around = arith.addf %three, %east : f64
        %center = arith.mulf %four, %here : f64
        %laplacian = arith.subf %around, %center : f64
        %change = arith.mulf %rate, %laplacian : f64
        %new = arith.addf %here, %change : f64
        affine.store %new, %v[%i, %j] : !Grid
      }
    }
    affine.for %i = 1 to 199 {
      affine.for %j = 1 to 199 {
        %here = affine.load %v[%i, %j] : !Grid
        %north = affine.load %v[%i - 1, %j] : !Grid
        %south = affine.load %v[%i + 1, %j] : !Grid
        %west = affine.load %v[%i, %j - 1] : !Grid
        %east = affine.load %v[%i, %j + 1] : !Grid
        %two = arith.addf %north, %south : f64
        %three = arith.addf %two, %west : f64
        %around = arith.addf %three, %east : f64
        %center = arith.mulf %four, %here : f64
        %laplacian = arith.subf %around, %center : f64
        %change = arith.mulf %rate, %laplacian : f64
        %new = arith.addf %here, %change : f64
        affine.store %new, %u[%i, %j] : !Grid
      }
    }
  }
  return
}
