// y = A x, with A in compressed rows.
!Vector = memref<?xf64>
!Indices = memref<?xi64>
func.func @main(%rows: index, %starts: !Indices, %columns: !Indices, %values: !Vector, %x: !Vector, %y: !Vector) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  scf.for %i = %c0 to %rows step %c1 {
    %after = arith.addi %i, %c1 : index
    %start = memref.load %starts[%i] : !Indices
    %end = memref.load %starts[%after] : !Indices
    %from = arith.index_cast %start : i64 to index
    %to = arith.index_cast %end : i64 to index
    %dot = scf.for %k = %from to %to step %c1 iter_args(%sum = %zero) -> f64 {
      %column = memref.load %columns[%k] : !Indices
      %j = arith.index_cast %column : i64 to index
      %aij = memref.load %values[%k] : !Vector
      %xj = memref.load %x[%j] : !Vector
      %term = arith.mulf %aij, %xj : f64
      %next = arith.addf %sum, %term : f64
      scf.yield %next : f64
    }
    memref.store %dot, %y[%i] : !Vector
  }
  return
}
