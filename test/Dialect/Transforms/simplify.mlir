// What --tad-simplify does that --canonicalize does not.

// RUN: tensor-opt %s --tad-simplify | FileCheck %s

// CHECK-LABEL: func @size_through_a_loop
// CHECK-NOT:   scf.for
// CHECK:       tensor.dim %arg0
func.func @size_through_a_loop(%x: tensor<?xf64>, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%v = %x) -> tensor<?xf64> {
    %next = math.sin %v : tensor<?xf64>
    scf.yield %next : tensor<?xf64>
  }
  %size = tensor.dim %y, %c0 : tensor<?xf64>
  return %size : index
}

// CHECK-LABEL: func @size_that_changes
// CHECK:       %[[LOOP:.*]] = scf.for
// CHECK:       tensor.dim %[[LOOP]]
func.func @size_that_changes(%x: tensor<?xf64>, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%v = %x) -> tensor<?xf64> {
    %next = tensor.concat dim(0) %v, %v : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xf64>
    scf.yield %next : tensor<?xf64>
  }
  %size = tensor.dim %y, %c0 : tensor<?xf64>
  return %size : index
}

// CHECK-LABEL: func @carried_in_vain
// CHECK-NOT:   math.cos
// CHECK:       scf.for {{.*}} -> (f64)
// CHECK-NOT:   math.cos
func.func @carried_in_vain(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %x) -> (f64, f64) {
    %used = math.sin %a : f64
    %unused = math.cos %b : f64
    scf.yield %used, %unused : f64, f64
  }
  return %y#0 : f64
}

// Upstream folds this to a constant of a dynamic shape, which is invalid.
// CHECK-LABEL: func @equal_to_itself
// CHECK:       linalg.fill ins(%true
func.func @equal_to_itself(%x: tensor<?xi32>) -> tensor<?xi1> {
  %same = arith.cmpi eq, %x, %x : tensor<?xi32>
  return %same : tensor<?xi1>
}

// A uniform vector is one element here, and not a tensor of them.
// CHECK-LABEL: func @vector_elements
// CHECK:       arith.constant dense<1.0{{.*}}> : vector<4xf32>
func.func @vector_elements(%x: tensor<2xvector<4xf32>>) -> tensor<2xvector<4xf32>> {
  %ones = arith.constant dense<1.0> : vector<4xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%ones : vector<4xf32>) outs(%x : tensor<2xvector<4xf32>>) {
  ^bb0(%a: vector<4xf32>, %b: vector<4xf32>):
    %sum = arith.addf %a, %b : vector<4xf32>
    linalg.yield %sum : vector<4xf32>
  } -> tensor<2xvector<4xf32>>
  return %y : tensor<2xvector<4xf32>>
}
