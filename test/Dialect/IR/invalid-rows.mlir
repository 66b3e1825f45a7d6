// RUN: tensor-opt %s --split-input-file --verify-diagnostics

func.func @f(%t: tensor<f32>, %i: tensor<2xi32>) {
  // expected-error@+1 {{needs a table with rows}}
  %e = tad.embedding %t[%i] : tensor<f32>, tensor<2xi32> -> tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<4x3xf32>, %i: tensor<2xi32>) {
  // expected-error@+1 {{but its ids and table give 'tensor<2x3xf32>'}}
  %e = tad.embedding %t[%i] : tensor<4x3xf32>, tensor<2xi32> -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>, %i: tensor<2xi32>) {
  // expected-error@+1 {{padding_idx -5, which is out of range for 4 rows}}
  %e = tad.embedding %t[%i] {padding_idx = -5} : tensor<4xf32>, tensor<2xi32> -> tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>, %i: tensor<2xi32>) {
  // expected-error@+1 {{needs axis <= batch_dims <= the rank of its ids}}
  %e = tad.embedding %t[%i] {batch_dims = 2} : tensor<4xf32>, tensor<2xi32> -> tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<3x4xf32>, %i: tensor<2xi32>) {
  // expected-error@+1 {{needs a table for each example}}
  %e = tad.embedding %t[%i] {axis = 1, batch_dims = 1} : tensor<3x4xf32>, tensor<2xi32> -> tensor<2xf32>
  return
}

// -----

func.func @f(%v: tensor<2xf32>, %i: tensor<2xindex>) {
  // expected-error@+1 {{needs a size for each dynamic dimension}}
  %g = tad.sparse_rows %v at %i : tensor<2xf32>, tensor<2xindex> -> tensor<?xf32>
  return
}

// -----

func.func @f(%g: tensor<f32>) {
  // expected-error@+1 {{needs a table with rows}}
  %r, %v = tad.unpack_rows %g : tensor<f32> -> tensor<?xi64>, tensor<f32>
  return
}

// -----

func.func @f(%g: tensor<4xf32>) {
  // expected-error@+1 {{needs a dynamic number of rows}}
  %r, %v = tad.unpack_rows %g : tensor<4xf32> -> tensor<4xi64>, tensor<?xf32>
  return
}

// -----

func.func @f(%g: tensor<4x3xf32>) {
  // expected-error@+1 {{needs its values to have type 'tensor<?x3xf32>'}}
  %r, %v = tad.unpack_rows %g : tensor<4x3xf32> -> tensor<?xi64>, tensor<?x2xf32>
  return
}
