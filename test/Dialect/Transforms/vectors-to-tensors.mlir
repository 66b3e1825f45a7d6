// The table of rules has the numbers of each op.

// RUN: %expect %s
// RUN: tensor-opt %s --tad-vectors-to-tensors | FileCheck %s
// RUN: not tensor-opt %s --tad-derive=function=scalable 2>&1 | FileCheck %s --check-prefix=REFUSED

// CHECK-LABEL: @tiles
// CHECK-NOT: vector
// CHECK: scf.for {{.*}} -> (tensor<2xf32>)
// CHECK-NOT: vector
// CHECK: tensor.extract_slice
// CHECK-NOT: vector
// CHECK: return
// EXPECT: grad ([1.0, 2.0, 3.0]) == [2, 4, 6]
func.func @tiles(%x: tensor<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : vector<2xf32>
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %sums = scf.for %i = %c0 to %n step %c2 iter_args(%sum = %zeros) -> vector<2xf32> {
    %v = vector.transfer_read %x[%i], %pad : tensor<?xf32>, vector<2xf32>
    %next = vector.fma %v, %v, %sum : vector<2xf32>
    scf.yield %next : vector<2xf32>
  }
  %y = vector.reduction <add>, %sums : vector<2xf32> into f32
  return %y : f32
}

// A function keeps its signature.
// CHECK-LABEL: func.func private @reverse(%{{.*}}: vector<2xf64>) -> vector<2xf64>
// CHECK: vector.transfer_write
// CHECK: tensor.concat
// CHECK: vector.transfer_read
func.func private @reverse(%v: vector<2xf64>) -> vector<2xf64> {
  %r = vector.shuffle %v, %v [1, 0] : vector<2xf64>, vector<2xf64>
  return %r : vector<2xf64>
}

// A level that is entered and left with vectors: this is the gradient of v₀² v₁.
// EXPECT: (2.0, 3.0) == 12, 4
// EXPECT: jvp (2.0, 3.0, 1.0, 0.0) == 12, 4, 6, 4
// EXPECT: vjp (2.0, 3.0, 1.0, 0.0) == 12, 4, 6, 4
func.func @level_on_vectors(%x: f64, %y: f64) -> (f64, f64) {
  %v = vector.from_elements %x, %y : vector<2xf64>
  %w = tad.watch %v level 1 : vector<2xf64>
  %swapped = call @reverse(%w) : (vector<2xf64>) -> vector<2xf64>
  %squares = arith.mulf %w, %w : vector<2xf64>
  %products = arith.mulf %squares, %swapped : vector<2xf64>
  %seed = arith.constant dense<[1.0, 0.0]> : vector<2xf64>
  %gradient = tad.backward %products seeds %seed wrt %w level 1 : vector<2xf64> -> vector<2xf64>
  %g:2 = vector.to_elements %gradient : vector<2xf64>
  return %g#0, %g#1 : f64, f64
}

// The later of two lanes with one index wins.
// EXPECT: vjp ([1.0, 2.0, 3.0], [0.0, 0.0], [5.0, 7.0]) == [0, 2], [0, 7, 0], [5, 0]
func.func @scatter(%x: tensor<3xf64>, %into: tensor<2xf64>) -> tensor<2xf64> {
  %c0 = arith.constant 0 : index
  %pad = ub.poison : f64
  %indices = arith.constant dense<[1, 1, 9]> : vector<3xi32>
  %mask = vector.constant_mask [2] : vector<3xi1>
  %v = vector.transfer_read %x[%c0], %pad : tensor<3xf64>, vector<3xf64>
  %y = vector.scatter %into[%c0] [%indices], %mask, %v
      : tensor<2xf64>, vector<3xi32>, vector<3xi1>, vector<3xf64> -> tensor<2xf64>
  return %y : tensor<2xf64>
}

// REFUSED: 'vector.broadcast' op has no derivative rule
func.func @scalable(%x: f64) -> f64 {
  %v = vector.broadcast %x : f64 to vector<[2]xf64>
  %y = vector.reduction <add>, %v : vector<[2]xf64> into f64
  return %y : f64
}
