// RUN: %expect %s

// EXPECT: ([-3.0, -2, 5], 2) == -2, -3, -2, -3, -5, 6
// EXPECT: ([inf, inf, 5], 2) == inf, inf, inf, inf, inf, inf
// EXPECT: ([-inf, -inf, 5], 2) == -inf, -inf, -inf, -inf, -inf, inf
// EXPECT: ([1.0, 2, 3], 2**32 + 1) == 3, 1, 3, 1, 6, 6
// EXPECT: ([1.0, 2, 3], 2 - 2**32) == -inf, inf, nan, nan, 0, 1
func.func @masked_floats(%x: tensor<3xf64>, %n: index) -> (f64, f64, f64, f64, f64, f64) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f64
  %v = vector.transfer_read %x[%c0], %pad : tensor<3xf64>, vector<3xf64>
  %m = vector.create_mask %n : vector<3xi1>
  %0 = vector.mask %m { vector.reduction <maximumf>, %v : vector<3xf64> into f64 } : vector<3xi1> -> f64
  %1 = vector.mask %m { vector.reduction <minimumf>, %v : vector<3xf64> into f64 } : vector<3xi1> -> f64
  %2 = vector.mask %m { vector.reduction <maxnumf>, %v : vector<3xf64> into f64 } : vector<3xi1> -> f64
  %3 = vector.mask %m { vector.reduction <minnumf>, %v : vector<3xf64> into f64 } : vector<3xi1> -> f64
  %4 = vector.mask %m { vector.multi_reduction <add>, %v, %pad [0] : vector<3xf64> to f64 } : vector<3xi1> -> f64
  %5 = vector.mask %m { vector.reduction <mul>, %v : vector<3xf64> into f64 } : vector<3xi1> -> f64
  return %0, %1, %2, %3, %4, %5 : f64, f64, f64, f64, f64, f64
}

// EXPECT: (-3, 1) == -3, -3, -3, -3, -3, -3, -3, -3, -3
// EXPECT: (6, 1) == 6, 6, 6, 6, 6, 6, 6, 6, 6
func.func @masked_integers(%x: index, %n: index) -> (index, index, index, index, index, index, index, index, index) {
  %v = vector.broadcast %x : index to vector<2xindex>
  %m = vector.create_mask %n : vector<2xi1>
  %0 = vector.mask %m { vector.reduction <add>, %v : vector<2xindex> into index } : vector<2xi1> -> index
  %1 = vector.mask %m { vector.reduction <mul>, %v : vector<2xindex> into index } : vector<2xi1> -> index
  %2 = vector.mask %m { vector.reduction <and>, %v : vector<2xindex> into index } : vector<2xi1> -> index
  %3 = vector.mask %m { vector.reduction <or>, %v : vector<2xindex> into index } : vector<2xi1> -> index
  %4 = vector.mask %m { vector.reduction <xor>, %v : vector<2xindex> into index } : vector<2xi1> -> index
  %5 = vector.mask %m { vector.reduction <minsi>, %v : vector<2xindex> into index } : vector<2xi1> -> index
  %6 = vector.mask %m { vector.reduction <maxsi>, %v : vector<2xindex> into index } : vector<2xi1> -> index
  %7 = vector.mask %m { vector.reduction <minui>, %v : vector<2xindex> into index } : vector<2xi1> -> index
  %8 = vector.mask %m { vector.reduction <maxui>, %v : vector<2xindex> into index } : vector<2xi1> -> index
  return %0, %1, %2, %3, %4, %5, %6, %7, %8 : index, index, index, index, index, index, index, index, index
}

// EXPECT: ([1.0, 2, 3]) == [[1, 2, 3], [1, 2, 3]]
func.func @broadcast(%x: tensor<3xf64>) -> tensor<2x3xf64> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f64
  %v = vector.transfer_read %x[%c0], %pad : tensor<3xf64>, vector<3xf64>
  %rows = vector.broadcast %v : vector<3xf64> to vector<2x3xf64>
  %empty = tensor.empty() : tensor<2x3xf64>
  %r = vector.transfer_write %rows, %empty[%c0, %c0] : vector<2x3xf64>, tensor<2x3xf64>
  return %r : tensor<2x3xf64>
}

// EXPECT: (1.0, 2.0) == 3
func.func @reduce_no_dimension(%x: f64, %y: f64) -> f64 {
  %v = vector.broadcast %x : f64 to vector<2xf64>
  %start = vector.broadcast %y : f64 to vector<2xf64>
  %sums = vector.multi_reduction <add>, %v, %start [] : vector<2xf64> to vector<2xf64>
  %last = vector.extract %sums[1] : f64 from vector<2xf64>
  return %last : f64
}

// EXPECT: ([[1.0, 2, 3], [4, 5, -6]], 2) == 36, [[16, 20, 3], [20, 25, 6], [3, 6, 36]], [[1, 2, -24], [2, 4, -30], [3, 6, 36]]
#dot = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>],
        iterator_types = ["reduction", "reduction"], kind = #vector.kind<maximumf>}
#gram = [affine_map<(k, i, j) -> (k, i)>, affine_map<(k, i, j) -> (k, j)>, affine_map<(k, i, j) -> (j, i)>]
!wide = vector<2x3xf64>
!square = vector<3x3xf64>
func.func @contract(%x: tensor<2x3xf64>, %n: index) -> (f64, tensor<3x3xf64>, tensor<3x3xf64>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f64
  %zeros = arith.constant dense<0.0> : !square
  %v = vector.transfer_read %x[%c0, %c0], %zero : tensor<2x3xf64>, !wide
  %largest = vector.contract #dot %v, %v, %zero : !wide, !wide into f64
  %most = vector.contract {indexing_maps = #gram, iterator_types = ["reduction", "parallel", "parallel"], kind = #vector.kind<maximumf>} %v, %v, %zeros : !wide, !wide into !square
  %m = vector.create_mask %c3, %c3, %n : vector<2x3x3xi1>
  %least = vector.mask %m {
    vector.contract {indexing_maps = #gram, iterator_types = ["reduction", "parallel", "parallel"], kind = #vector.kind<minimumf>} %v, %v, %most : !wide, !wide into !square
  } : vector<2x3x3xi1> -> !square
  %empty = tensor.empty() : tensor<3x3xf64>
  %r0 = vector.transfer_write %most, %empty[%c0, %c0] : !square, tensor<3x3xf64>
  %r1 = vector.transfer_write %least, %empty[%c0, %c0] : !square, tensor<3x3xf64>
  return %largest, %r0, %r1 : f64, tensor<3x3xf64>, tensor<3x3xf64>
}

// EXPECT: ([[1.0, 2], [3, 4], [5, 6]], 2, 0) == 5, 3, [[1, 5], [3, 4], [5, 6]]
// EXPECT: ([[1.0, 2], [3, 4], [5, 6]], 0, 1) == 2, 4, [[1, 2], [3, 2], [5, 6]]
func.func @run_time_rows(%x: tensor<3x2xf64>, %i: index, %j: index) -> (f64, f64, tensor<3x2xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %v = vector.transfer_read %x[%c0, %c0], %zero : tensor<3x2xf64>, vector<3x2xf64>
  %element = vector.extract %v[%i, %j] : f64 from vector<3x2xf64>
  %inMiddle = vector.extract %v[%c1, %j] : f64 from vector<3x2xf64>
  %w = vector.insert %element, %v[%j, 1] : f64 into vector<3x2xf64>
  %r = vector.transfer_write %w, %x[%c0, %c0] : vector<3x2xf64>, tensor<3x2xf64>
  return %element, %inMiddle, %r : f64, f64, tensor<3x2xf64>
}
