// RUN: %expect %s

!row = vector<3xf64>
!buffer = memref<3xf64>
memref.global "private" @numbers : !buffer = dense<[1.0, 2.0, 3.0]>

// Each result has the three lanes as its digits.
// EXPECT: (2) == 129, 399, 129, 993
// EXPECT: (0) == 999, 999, 999, 123
func.func @accesses(%n: index) -> (f64, f64, f64, f64) {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9.0 : f64
  %nines = arith.constant dense<9.0> : !row
  %reversed = arith.constant dense<[2, 1, 0]> : vector<3xindex>
  %ends = arith.constant dense<[true, false, true]> : vector<3xi1>
  %x = memref.get_global @numbers : !buffer
  %m = vector.create_mask %n : vector<3xi1>
  %before = vector.load %x[%c0] : !buffer, !row
  %read = vector.mask %m { vector.transfer_read %x[%c0], %nine : !buffer, !row } : vector<3xi1> -> !row
  %gathered = vector.mask %m { vector.gather %x[%c0] [%reversed], %ends, %nines : !buffer, vector<3xindex>, vector<3xi1>, !row into !row } : vector<3xi1> -> !row
  %passed = vector.mask %m, %nines { vector.yield %before : !row } : vector<3xi1> -> !row
  vector.mask %m { vector.transfer_write %nines, %x[%c0] : !row, !buffer } : vector<3xi1>
  %after = vector.load %x[%c0] : !buffer, !row
  %r0 = call @digits(%read) : (!row) -> f64
  %r1 = call @digits(%gathered) : (!row) -> f64
  %r2 = call @digits(%passed) : (!row) -> f64
  %r3 = call @digits(%after) : (!row) -> f64
  return %r0, %r1, %r2, %r3 : f64, f64, f64, f64
}

func.func private @digits(%v: !row) -> f64 {
  %places = arith.constant dense<[100.0, 10.0, 1.0]> : !row
  %terms = arith.mulf %v, %places : !row
  %sum = vector.reduction <add>, %terms : !row into f64
  return %sum : f64
}
