// RUN: %expect %s

memref.global "private" @numbers : memref<12xf64> = dense<[0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11.]>

// EXPECT: (3, 1) == 4
// EXPECT: (1, 3) == 1
// EXPECT: (3, 4) == 1
func.func @collapse(%rows: index, %columns: index) -> f64 {
  %c1 = arith.constant 1 : index
  %all = memref.get_global @numbers : memref<12xf64>
  %matrix = memref.expand_shape %all [[0, 1]] output_shape [3, 4] : memref<12xf64> into memref<3x4xf64>
  %corner = memref.subview %matrix[0, 0] [%rows, %columns] [1, 1] : memref<3x4xf64> to memref<?x?xf64, strided<[4, 1]>>
  %flat = memref.collapse_shape %corner [[0, 1]] : memref<?x?xf64, strided<[4, 1]>> into memref<?xf64, strided<[?]>>
  %second = memref.load %flat[%c1] : memref<?xf64, strided<[?]>>
  return %second : f64
}

// EXPECT: (2, 3) == 9, 2
// EXPECT: (3, 2) == 7, 3
!odd = memref<?xf64, strided<[2], offset: 1>>
!matrix = memref<?x?xf64, strided<[?, 2], offset: 1>>
func.func @expand(%rows: index, %columns: index) -> (f64, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %all = memref.get_global @numbers : memref<12xf64>
  %size = arith.muli %rows, %columns : index
  %odd = memref.subview %all[1] [%size] [2] : memref<12xf64> to !odd
  %matrix = memref.expand_shape %odd [[0, 1]] output_shape [%rows, %columns] : !odd into !matrix
  %element = memref.load %matrix[%c1, %c1] : !matrix
  %height = memref.dim %matrix, %c0 : !matrix
  return %element, %height : f64, index
}

// EXPECT: (2, 3) == 3
func.func @reinterpret(%first: index, %second: index) -> f64 {
  %c1 = arith.constant 1 : index
  %all = memref.get_global @numbers : memref<12xf64>
  %view = memref.reinterpret_cast %all to offset: [0], sizes: [2], strides: [%first] : memref<12xf64> to memref<2xf64, strided<[?]>>
  %element = call @restride(%view, %second) : (memref<2xf64, strided<[?]>>, index) -> f64
  return %element : f64
}

func.func @restride(%view: memref<2xf64, strided<[?]>>, %stride: index) -> f64 attributes {no_inline} {
  %c1 = arith.constant 1 : index
  %other = memref.reinterpret_cast %view to offset: [0], sizes: [2], strides: [%stride] : memref<2xf64, strided<[?]>> to memref<2xf64, strided<[?]>>
  %element = memref.load %other[%c1] : memref<2xf64, strided<[?]>>
  return %element : f64
}

// EXPECT: (9, 3.0) == 3
// EXPECT: (2, 3.0) == 3
func.func @grow(%size: index, %x: f64) -> f64 {
  %c1 = arith.constant 1 : index
  %small = memref.alloc() : memref<2xf64>
  memref.store %x, %small[%c1] : memref<2xf64>
  %large = memref.realloc %small(%size) : memref<2xf64> to memref<?xf64>
  %kept = memref.load %large[%c1] : memref<?xf64>
  memref.dealloc %large : memref<?xf64>
  return %kept : f64
}
