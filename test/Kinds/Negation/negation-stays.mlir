// RUN: tensor-opt %s --tad-fold-negation | FileCheck %s --implicit-check-not=negf

!M = tensor<4x4xf64>
!Table = tensor<1000x4xf64>

// CHECK-LABEL: @neither_odd_nor_even(
// CHECK: arith.negf %arg0
// CHECK: arith.negf %arg1
// CHECK: arith.negf %arg2
func.func @neither_odd_nor_even(%x: f64, %y: f64, %z: f64) -> (f64, f64, f32) {
  %a = arith.negf %x : f64
  %e = math.exp %a : f64
  %b = arith.negf %y : f64
  %half = arith.constant 0.5 : f64
  %p = math.powf %b, %half : f64
  %c = arith.negf %z : f64
  %t = arith.truncf %c upward : f64 to f32
  %k = arith.constant 2.0 : f32
  %u = arith.mulf %t, %k : f32
  return %e, %p, %u : f64, f64, f32
}

// CHECK-LABEL: @one_side_only(
// CHECK: arith.negf %arg0
// CHECK: arith.maximumf
// CHECK: arith.cmpf olt
func.func @one_side_only(%x: f64, %y: f64, %c: i1) -> (f64, i1, f64) {
  %n = arith.negf %x : f64
  %m = arith.maximumf %n, %y : f64
  %less = arith.cmpf olt, %n, %y : f64
  %s = arith.select %c, %n, %y : f64
  return %m, %less, %s : f64, i1, f64
}

// Moving it would make two, but the sum no longer reads it.
// CHECK-LABEL: @several_users(
// CHECK: %[[N:.*]] = arith.negf %arg0
// CHECK: math.sin %[[N]]
// CHECK: math.tanh %[[N]]
// CHECK: arith.subf %arg1, %arg0
func.func @several_users(%x: f64, %y: f64) -> (f64, f64, f64) {
  %n = arith.negf %x : f64
  %a = math.sin %n : f64
  %b = math.tanh %n : f64
  %c = arith.addf %y, %n : f64
  return %a, %b, %c : f64, f64, f64
}

// CHECK-LABEL: @contraction_into_a_value(
// CHECK: arith.negf %arg0
// CHECK: linalg.matmul
func.func @contraction_into_a_value(%x: !M, %y: !M) -> !M {
  %n = arith.negf %x : !M
  %p = linalg.matmul ins(%n, %y : !M, !M) outs(%y : !M) -> !M
  return %p : !M
}

// CHECK-LABEL: @alternates(
// CHECK: scf.for
// CHECK-NEXT: arith.negf
func.func @alternates(%x: f64, %n: index) -> f64 {
  %r = scf.for %i = %n to %n step %n iter_args(%v = %x) -> f64 {
    %next = arith.negf %v : f64
    scf.yield %next : f64
  }
  return %r : f64
}

// CHECK-LABEL: @settles_where_it_is_cheapest(
// CHECK: %[[ROWS:.*]] = tad.embedding %arg0
// CHECK: arith.negf %[[ROWS]]
func.func @settles_where_it_is_cheapest(%x: !Table, %ids: tensor<4xi32>) -> !M {
  %n = arith.negf %x : !Table
  %rows = tad.embedding %n[%ids] : !Table, tensor<4xi32> -> !M
  return %rows : !M
}

// Fewer negations are no gain if they pass over the whole table.
// CHECK-LABEL: @update(
// CHECK-COUNT-3: arith.negf %{{.*}} : tensor<4x4xf64>
func.func @update(%table: !Table, %ids: tensor<4xindex>, %x: !M, %y: !M, %z: !M) -> !Table {
  %a = arith.negf %x : !M
  %b = arith.negf %y : !M
  %c = arith.negf %z : !M
  %0 = tad.scatter_add %a into %table[%ids] coordinates [-1, 1] index_dims [0]
      : (!M, !Table, tensor<4xindex>) -> !Table
  %1 = tad.scatter_add %b into %0[%ids] coordinates [-1, 1] index_dims [0]
      : (!M, !Table, tensor<4xindex>) -> !Table
  %2 = tad.scatter_add %c into %1[%ids] coordinates [-1, 1] index_dims [0]
      : (!M, !Table, tensor<4xindex>) -> !Table
  return %2 : !Table
}

// The least integer is its own negation.
// CHECK-LABEL: @integers_wrap(
// CHECK: %[[A:.*]] = arith.subi %{{.*}}, %arg0
// CHECK: %[[B:.*]] = arith.subi %{{.*}}, %arg1
// CHECK: arith.cmpi slt, %[[A]], %[[B]]
// CHECK: arith.maxsi %[[A]], %[[B]]
// CHECK: arith.divsi %[[A]], %[[B]]
// CHECK: arith.extsi %[[A]]
func.func @integers_wrap(%x: i8, %y: i8) -> (i1, i8, i8, i32) {
  %zero = arith.constant 0 : i8
  %a = arith.subi %zero, %x : i8
  %b = arith.subi %zero, %y : i8
  %less = arith.cmpi slt, %a, %b : i8
  %most = arith.maxsi %a, %b : i8
  %ratio = arith.divsi %a, %b : i8
  %wide = arith.extsi %a : i8 to i32
  %square = arith.muli %wide, %wide : i32
  return %less, %most, %ratio, %square : i1, i8, i8, i32
}
