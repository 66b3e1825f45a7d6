// Softened gravity between each pair of bodies, which is visited once.
!Points = memref<1000x3xf64>
!Masses = memref<1000xf64>
func.func @main(%p: !Points, %m: !Masses, %f: !Points) {
  %softening = arith.constant 0.01 : f64
  affine.for %i = 0 to 1000 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %xi = affine.load %p[%i, 0] : !Points
      %xj = affine.load %p[%j, 0] : !Points
      %dx = arith.subf %xj, %xi : f64
      %xx = arith.mulf %dx, %dx : f64
      %yi = affine.load %p[%i, 1] : !Points
      %yj = affine.load %p[%j, 1] : !Points
      %dy = arith.subf %yj, %yi : f64
      %yy = arith.mulf %dy, %dy : f64
      %zi = affine.load %p[%i, 2] : !Points
      %zj = affine.load %p[%j, 2] : !Points
      %dz = arith.subf %zj, %zi : f64
      %zz = arith.mulf %dz, %dz : f64
      %one = arith.addf %softening, %xx : f64
      %two = arith.addf %one, %yy : f64
      %square = arith.addf %two, %zz : f64
      %distance = math.sqrt %square : f64
      %cube = arith.mulf %square, %distance : f64
      %mi = affine.load %m[%i] : !Masses
      %mj = affine.load %m[%j] : !Masses
      %masses = arith.mulf %mi, %mj : f64
      %pull = arith.divf %masses, %cube : f64
      %fx = arith.mulf %pull, %dx : f64
      %old_xi = affine.load %f[%i, 0] : !Points
      %new_xi = arith.addf %old_xi, %fx : f64
      affine.store %new_xi, %f[%i, 0] : !Points
      %old_xj = affine.load %f[%j, 0] : !Points
      %new_xj = arith.subf %old_xj, %fx : f64
      affine.store %new_xj, %f[%j, 0] : !Points
      %fy = arith.mulf %pull, %dy : f64
      %old_yi = affine.load %f[%i, 1] : !Points
      %new_yi = arith.addf %old_yi, %fy : f64
      affine.store %new_yi, %f[%i, 1] : !Points
      %old_yj = affine.load %f[%j, 1] : !Points
      %new_yj = arith.subf %old_yj, %fy : f64
      affine.store %new_yj, %f[%j, 1] : !Points
      %fz = arith.mulf %pull, %dz : f64
      %old_zi = affine.load %f[%i, 2] : !Points
      %new_zi = arith.addf %old_zi, %fz : f64
      affine.store %new_zi, %f[%i, 2] : !Points
      %old_zj = affine.load %f[%j, 2] : !Points
      %new_zj = arith.subf %old_zj, %fz : f64
      affine.store %new_zj, %f[%j, 2] : !Points
    }
  }
  return
}
