// Gauss-Seidel sweeps for Poisson's equation. Each point needs the one before it.
!Grid = memref<200x200xf64>
func.func @main(%u: !Grid, %f: !Grid) {
  %quarter = arith.constant 0.25 : f64
  affine.for %t = 0 to 20 {
    affine.for %i = 1 to 199 {
      affine.for %j = 1 to 199 {
        %source = affine.load %f[%i, %j] : !Grid
        %north = affine.load %u[%i - 1, %j] : !Grid
        %south = affine.load %u[%i + 1, %j] : !Grid
        %east = affine.load %u[%i, %j + 1] : !Grid
        %west = affine.load %u[%i, %j - 1] : !Grid
        %one = arith.addf %source, %north : f64
        %two = arith.addf %one, %south : f64
        %three = arith.addf %two, %east : f64
        %all = arith.addf %three, %west : f64
        %new = arith.mulf %quarter, %all : f64
        affine.store %new, %u[%i, %j] : !Grid
      }
    }
  }
  return
}
