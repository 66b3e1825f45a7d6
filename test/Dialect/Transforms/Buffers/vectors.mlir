// Loads and stores of vectors.
// RUN: %expect %s

// EXPECT: ([1.0, 2.0, 3.0, 4.0, 5.0]) == [1, 2, 6, 12, 5]
// EXPECT: vjp ([1.0, 2.0, 3.0, 4.0, 5.0], [1.0] * 5) == [1, 2, 6, 12, 5], [1, 4, 6, 3, 1]
func.func @overlapping(%a: memref<5xf64>) {
  %c2 = arith.constant 2 : index
  %left = affine.vector_load %a[1] : memref<5xf64>, vector<2xf64>
  %own = vector.load %a[%c2] : memref<5xf64>, vector<2xf64>
  %product = arith.mulf %left, %own : vector<2xf64>
  affine.vector_store %product, %a[2] : memref<5xf64>, vector<2xf64>
  return
}

// A column of a view, whose last lane hangs over the view's edge and not over the buffer's.
// EXPECT: vjp ([[1.0, 2], [3, 4], [5, 6]], 1, ones((3, 2))) == [[1, 2], [3, 16], [5, 6]], [[1, 1], [1, 8], [1, 1]]
func.func @over_the_edge(%a: memref<3x2xf64>, %i: index) {
  %padding = arith.constant 7.0 : f64
  %top = memref.subview %a[0, 0] [2, 2] [1, 1] : memref<3x2xf64> to memref<2x2xf64, strided<[2, 1]>>
  %v = vector.transfer_read %top[%i, %i], %padding {permutation_map = affine_map<(i, j) -> (i)>}
      : memref<2x2xf64, strided<[2, 1]>>, vector<2xf64>
  %square = arith.mulf %v, %v : vector<2xf64>
  vector.transfer_write %square, %top[%i, %i] {permutation_map = affine_map<(i, j) -> (i)>}
      : vector<2xf64>, memref<2x2xf64, strided<[2, 1]>>
  return
}

// EXPECT: vjp ([1.0, 2.0, 3.0], 1, 1.0, [1.0] * 3) == 33, [1, 4, 9], [1, 8, 12]
func.func @masked(%a: memref<?xf64>, %i: index) -> f64 {
  %c2 = arith.constant 2 : index
  %on = vector.create_mask %c2 : vector<4xi1>
  %others = arith.constant dense<[0.0, 0.0, 2.0, 4.0]> : vector<4xf64>
  %v = vector.maskedload %a[%i], %on, %others : memref<?xf64>, vector<4xi1>, vector<4xf64> into vector<4xf64>
  %square = arith.mulf %v, %v : vector<4xf64>
  vector.mask %on {
    vector.transfer_write %square, %a[%i] {in_bounds = [true]} : vector<4xf64>, memref<?xf64>
  } : vector<4xi1>
  vector.maskedstore %a[%i], %on, %square : memref<?xf64>, vector<4xi1>, vector<4xf64>
  %sum = vector.reduction <add>, %square : vector<4xf64> into f64
  return %sum : f64
}

// EXPECT: vjp ([1.0, 2.0, 3.0], [1.0, 10.0, 100.0]) == [1, 9, 1], [201, 0, 60]
func.func @gathered_and_scattered(%a: memref<3xf64>) {
  %c0 = arith.constant 0 : index
  %on = arith.constant dense<true> : vector<2xi1>
  %zeros = arith.constant dense<0.0> : vector<2xf64>
  %from = arith.constant dense<[2, 0]> : vector<2xi32>
  %to = arith.constant dense<[1, 2]> : vector<2xi32>
  %v = vector.gather %a[%c0][%from], %on, %zeros : memref<3xf64>, vector<2xi32>, vector<2xi1>, vector<2xf64> into vector<2xf64>
  %square = arith.mulf %v, %v : vector<2xf64>
  vector.scatter %a[%c0][%to], %on, %square : memref<3xf64>, vector<2xi32>, vector<2xi1>, vector<2xf64>
  return
}

// Only the lanes that are on need be in bounds.
// EXPECT: vjp ([1.0, 2.0, 3.0], 1.0, [10.0, 100.0, 1000.0]) == 63, [4, 9, 3], [0, 44, 1606]
func.func @expanded_and_compressed(%a: memref<?xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %on = arith.constant dense<[false, true, true, false]> : vector<4xi1>
  %others = arith.constant dense<5.0> : vector<4xf64>
  %v = vector.expandload %a[%c1], %on, %others : memref<?xf64>, vector<4xi1>, vector<4xf64> into vector<4xf64>
  %square = arith.mulf %v, %v : vector<4xf64>
  vector.compressstore %a[%c0], %on, %square : memref<?xf64>, vector<4xi1>, vector<4xf64>
  %sum = vector.reduction <add>, %square : vector<4xf64> into f64
  return %sum : f64
}
