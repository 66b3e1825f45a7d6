// Shares the charge of each particle between the two nearest cells of a grid.
!Vector = memref<?xf64>
func.func @main(%count: index, %positions: !Vector, %charges: !Vector, %grid: !Vector) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %p = %c0 to %count step %c1 {
    %x = memref.load %positions[%p] : !Vector
    %charge = memref.load %charges[%p] : !Vector
    %cell = arith.fptosi %x : f64 to i64
    %edge = arith.sitofp %cell : i64 to f64
    %fraction = arith.subf %x, %edge : f64
    %to_right = arith.mulf %charge, %fraction : f64
    %to_left = arith.subf %charge, %to_right : f64
    %left = arith.index_cast %cell : i64 to index
    %right = arith.addi %left, %c1 : index
    %old_left = memref.load %grid[%left] : !Vector
    %new_left = arith.addf %old_left, %to_left : f64
    memref.store %new_left, %grid[%left] : !Vector
    %old_right = memref.load %grid[%right] : !Vector
    %new_right = arith.addf %old_right, %to_right : f64
    memref.store %new_right, %grid[%right] : !Vector
  }
  return
}
