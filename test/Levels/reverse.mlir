// RUN: %expect %s
// RUN: tensor-opt %s --cse --tad-autograd | FileCheck %s

// EXPECT: grad (0.5) == cos(0.5)
func.func @sine(%x: f64) -> f64 {
  %y = math.sin %x : f64
  return %y : f64
}

// EXPECT: grad grad (2.0) == 12
// EXPECT: grad grad grad (2.0) == 6
// EXPECT: value_and_grad (2.0) == 8, 12
// EXPECT: grad vmap ([1.0, 2.0, 3.0]) == [3, 12, 27]
func.func @cube(%x: f64) -> f64 {
  %square = arith.mulf %x, %x : f64
  %y = arith.mulf %square, %x : f64
  return %y : f64
}

// The value and the gradient come from one evaluation.
// CHECK-LABEL: func @once
// CHECK:       math.exp
// CHECK-NOT:   math.exp
// CHECK:       return
// EXPECT: (1.0) == e, e
func.func @once(%x: f64) -> (f64, f64) {
  %w = tad.watch %x level 1 : f64
  %y = math.exp %w : f64
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %y, %g : f64, f64
}

// EXPECT: grad ([1.0, 2.0], 3.0) == [0, 0], 1
func.func @ignores(%x: tensor<?xf64>, %y: f64) -> f64 {
  return %y : f64
}

// CSE must not merge the watches, which would double both gradients.
// CHECK-LABEL: func @same_value_twice
// CHECK-NEXT:  return %arg0, %arg0
// EXPECT: (3.0) == 3, 3
func.func @same_value_twice(%x: f64) -> (f64, f64) {
  %a = tad.watch %x level 1 : f64
  %b = tad.watch %x level 1 : f64
  %y = arith.mulf %a, %b : f64
  %ga, %gb = tad.backward %y wrt %a, %b level 1 : f64 -> f64, f64
  return %ga, %gb : f64, f64
}

// EXPECT: grad grad (3.0) == 6
// EXPECT: grad jvp (3.0, 1.0) == 18, 6
func.func @detached(%x: f64) -> f64 {
  %k = tad.detach %x : f64
  %square = arith.mulf %x, %x : f64
  %y = arith.mulf %square, %k : f64
  return %y : f64
}

// One transformation may have several exits, and seeds are its constants.
// EXPECT: (3.0) == 6, 3 * cos(3) + 6 * 9, 2
func.func @exits(%x: f64) -> (f64, f64, f64) {
  %w = tad.watch %x level 1 : f64
  %square = arith.mulf %w, %w : f64
  %sine = math.sin %w : f64
  %first = tad.backward %square wrt %w level 1 : f64 -> f64
  %second = tad.backward %sine, %square seeds %w, %square wrt %w level 1 : f64, f64 -> f64
  %again = tad.watch %first level 1 : f64
  %sum = arith.addf %again, %again : f64
  %third = tad.backward %sum wrt %again level 1 : f64 -> f64
  return %first, %second, %third : f64, f64, f64
}

// A level ends with its block, so each step takes a gradient of its own.
// EXPECT: (1.0, 0.1) == 0.8**5
// EXPECT: grad (1.0, 0.1) == 0.8**5, -10 * 0.8**4
// EXPECT: jvp (1.0, 0.1, 0.0, 1.0) == 0.8**5, -10 * 0.8**4
// EXPECT: vmap ([1.0, 2.0], [0.1, 0.25]) == [0.8**5, 2 * 0.5**5]
func.func @descend(%start: f64, %rate: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %end = scf.for %i = %c0 to %c5 step %c1 iter_args(%x = %start) -> f64 {
    %w = tad.watch %x level 2 : f64
    %loss = arith.mulf %w, %w : f64
    %g = tad.backward %loss wrt %w level 2 : f64 -> f64
    %step = arith.mulf %rate, %g : f64
    %next = arith.subf %w, %step : f64
    scf.yield %next : f64
  }
  return %end : f64
}

// Only ops on a path need a rule.
// EXPECT: grad:wrt=0 (2.0, 5.0) == 5
func.func @beside_the_path(%x: f64, %k: f64) -> f64 {
  %log = memref.alloca() : memref<f64>
  %scratch = memref.alloca() : memref<f64>
  memref.store %x, %log[] : memref<f64>
  memref.store %k, %scratch[] : memref<f64>
  %factor = memref.load %scratch[] : memref<f64>
  %y = arith.mulf %x, %factor : f64
  return %y : f64
}
