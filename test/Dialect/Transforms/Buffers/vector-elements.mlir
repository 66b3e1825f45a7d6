// A derivative passes through a local buffer whose elements are vectors.

// RUN: %expect %s

// Element i is [x, 2]^(i + 1), and the result is the sum of the last.
// EXPECT: value_and_grad (3.0, 3) == 35, 27
// EXPECT: jvp (3.0, 3, 1.0) == 35, 27
// EXPECT: grad grad (3.0, 3) == 18
// EXPECT: grad vmap:wrt=0 ([1.0, 3.0], 2) == [2, 6]
func.func @powers(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2.0 : f64
  %base = vector.from_elements %x, %two : vector<2xf64>
  %all = memref.alloc(%n) : memref<?xvector<2xf64>>
  memref.store %base, %all[%c0] : memref<?xvector<2xf64>>
  scf.for %i = %c1 to %n step %c1 {
    %before = arith.subi %i, %c1 : index
    %lower = memref.load %all[%before] : memref<?xvector<2xf64>>
    %higher = arith.mulf %lower, %base : vector<2xf64>
    memref.store %higher, %all[%i] : memref<?xvector<2xf64>>
  }
  %end = arith.subi %n, %c1 : index
  %last = memref.load %all[%end] : memref<?xvector<2xf64>>
  memref.dealloc %all : memref<?xvector<2xf64>>
  %sum = vector.reduction <add>, %last : vector<2xf64> into f64
  return %sum : f64
}

// A row is copied to another buffer, of vectors of rank 2.
// EXPECT: value_and_grad (3.0, 1) == 9, 6
// EXPECT: value_and_grad (3.0, 0) == 0, 0
!tile = vector<2x2xf64>
func.func @copied(%x: f64, %i: index) -> f64 {
  %c1 = arith.constant 1 : index
  %tile = vector.broadcast %x : f64 to !tile
  %grid = memref.alloca() : memref<2x3x!tile>
  %line = memref.alloca() : memref<3x!tile>
  memref.store %tile, %grid[%c1, %c1] : memref<2x3x!tile>
  %row = memref.subview %grid[1, 0] [1, 3] [1, 1] : memref<2x3x!tile> to memref<3x!tile, strided<[1], offset: 3>>
  memref.copy %row, %line : memref<3x!tile, strided<[1], offset: 3>> to memref<3x!tile>
  %read = memref.load %line[%i] : memref<3x!tile>
  %lane = vector.extract %read[1, 0] : f64 from !tile
  %y = arith.mulf %lane, %x : f64
  return %y : f64
}
