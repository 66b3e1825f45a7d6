// RUN: tensor-opt %s --tad-fold-negation | FileCheck %s --implicit-check-not=negf

!V = tensor<4xf64>
!M = tensor<4x4xf64>
#id = affine_map<(i) -> (i)>
#all = affine_map<(i) -> ()>

// CHECK-LABEL: @twice(
// CHECK-NEXT: return %arg0
func.func @twice(%x: tensor<?xf32>) -> tensor<?xf32> {
  %n = arith.negf %x : tensor<?xf32>
  %m = arith.negf %n : tensor<?xf32>
  return %m : tensor<?xf32>
}

// CHECK-LABEL: @sums(
// CHECK-NEXT: arith.subf %arg1, %arg0
// CHECK-NEXT: arith.addf %arg1, %arg0 fastmath<nnan>
// CHECK-NEXT: arith.subf %arg0, %arg1
func.func @sums(%x: f64, %y: f64) -> (f64, f64, f64) {
  %n = arith.negf %x : f64
  %a = arith.addf %n, %y : f64
  %b = arith.subf %y, %n fastmath<nnan> : f64
  %d = arith.subf %y, %x : f64
  %c = arith.negf %d : f64
  return %a, %b, %c : f64, f64, f64
}

// CHECK-LABEL: @views(
// CHECK: arith.subf %arg2,
func.func @views(%x: tensor<2x6xf32>, %i: index, %y: f64) -> f64 {
  %n = arith.negf %x : tensor<2x6xf32>
  %s = tensor.extract_slice %n[0, 1] [2, 4] [1, 1] : tensor<2x6xf32> to tensor<2x4xf32>
  %e = tensor.empty() : tensor<4x2xf32>
  %t = linalg.transpose ins(%s : tensor<2x4xf32>) outs(%e : tensor<4x2xf32>) permutation = [1, 0]
  %f = tensor.collapse_shape %t [[0, 1]] : tensor<4x2xf32> into tensor<8xf32>
  %big = tensor.empty() : tensor<3x8xf32>
  %b = linalg.broadcast ins(%f : tensor<8xf32>) outs(%big : tensor<3x8xf32>) dimensions = [0]
  %c = tensor.cast %b : tensor<3x8xf32> to tensor<?x8xf32>
  %one = tensor.extract %c[%i, %i] : tensor<?x8xf32>
  %wide = arith.extf %one : f32 to f64
  %r = arith.addf %wide, %y : f64
  return %r : f64
}

// CHECK-LABEL: @joins(
// CHECK: arith.constant -1.5
func.func @joins(%x: !V, %y: !V) -> tensor<9xf64> {
  %a = arith.negf %x : !V
  %b = arith.negf %y : !V
  %c = tensor.concat dim(0) %a, %b : (!V, !V) -> tensor<8xf64>
  %k = arith.constant 1.5 : f64
  %p = tensor.pad %c low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %k : f64
  } : tensor<8xf64> to tensor<9xf64>
  %r = arith.negf %p : tensor<9xf64>
  return %r : tensor<9xf64>
}

// CHECK-LABEL: @gathers(
// CHECK: arith.subf %arg2,
func.func @gathers(%x: !V, %ids: tensor<4xindex>, %y: !V) -> !V {
  %n = arith.negf %x : !V
  %g = tad.gather %n[%ids] coordinates [-1] index_dims [0] : (!V, tensor<4xindex>) -> !V
  %e = tad.embedding %g[%ids] : !V, tensor<4xindex> -> !V
  %h = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%ids : tensor<4xindex>) outs(%y : !V) {
  ^bb0(%id: index, %out: f64):
    %read = tensor.extract %e[%id] : !V
    linalg.yield %read : f64
  } -> !V
  %zeros = arith.constant dense<0.0> : !V
  %s = tad.scatter_add %h into %zeros[%ids] coordinates [-1] index_dims [0]
      : (!V, !V, tensor<4xindex>) -> !V
  %r = arith.addf %y, %s : !V
  return %r : !V
}

// CHECK-LABEL: @products(
// CHECK: arith.subf %arg1,
func.func @products(%x: !V, %y: !V, %c: i1) -> !V {
  %n = arith.negf %x : !V
  %p = arith.mulf %n, %y : !V
  %q = arith.divf %y, %p : !V
  %d = tad.chain_mul %q, %y : !V
  %s = arith.select %c, %d, %n : !V
  %r = arith.addf %s, %y : !V
  return %r : !V
}

// CHECK-LABEL: @constants(
// CHECK: arith.constant dense<[-1.0{{.*}}, 2.0{{.*}}, -0.0{{.*}}, -4.0{{.*}}]>
func.func @constants(%x: !V) -> !V {
  %k = arith.constant dense<[1.0, -2.0, 0.0, 4.0]> : !V
  %n = arith.negf %x : !V
  %r = arith.mulf %n, %k : !V
  return %r : !V
}

// CHECK-LABEL: @odd_then_even(
// CHECK-NEXT: math.sin %arg0
// CHECK-NEXT: math.tanh
// CHECK-NEXT: math.ceil
func.func @odd_then_even(%x: f64) -> f64 {
  %n = arith.negf %x : f64
  %a = math.sin %n : f64
  %b = math.tanh %a : f64
  %c = math.floor %b : f64
  %three = arith.constant 3.0 : f64
  %d = math.powf %c, %three : f64
  %r = math.cos %d : f64
  return %r : f64
}

// CHECK-LABEL: @order(
// CHECK-NEXT: arith.minimumf %arg0, %arg1
// CHECK-NEXT: arith.cmpf olt, %arg1, %arg0
func.func @order(%x: f64, %y: f64) -> (f64, i1) {
  %a = arith.negf %x : f64
  %b = arith.negf %y : f64
  %m = arith.maximumf %a, %b : f64
  %r = arith.negf %m : f64
  %less = arith.cmpf olt, %a, %b : f64
  return %r, %less : f64, i1
}

// CHECK-LABEL: @contraction(
// CHECK: %[[P:.*]] = linalg.matmul ins(%arg0, %arg1
// CHECK: arith.subf %arg1, %[[P]]
func.func @contraction(%x: !M, %y: !M) -> !M {
  %e = tensor.empty() : !M
  %n = linalg.negf ins(%x : !M) outs(%e : !M) -> !M
  %zero = arith.constant 0.0 : f64
  %z = linalg.fill ins(%zero : f64) outs(%e : !M) -> !M
  %p = linalg.matmul ins(%n, %y : !M, !M) outs(%z : !M) -> !M
  %r = arith.addf %y, %p : !M
  return %r : !M
}

// CHECK-LABEL: @convolution(
// CHECK: linalg.conv_1d ins(%arg0, %arg1
func.func @convolution(%x: !V, %k: tensor<2xf64>, %y: tensor<3xf64>) -> tensor<3xf64> {
  %a = arith.negf %x : !V
  %b = arith.negf %k : tensor<2xf64>
  %r = linalg.conv_1d ins(%a, %b : !V, tensor<2xf64>) outs(%y : tensor<3xf64>) -> tensor<3xf64>
  return %r : tensor<3xf64>
}

// A named op whose body has changed loses its name.
// CHECK-LABEL: @named(
// CHECK-NEXT: linalg.generic {{.*}} ins(%arg1, %arg0
// CHECK: arith.subf
func.func @named(%x: !V, %y: !V) -> !V {
  %n = linalg.map {arith.negf} ins(%x : !V) outs(%x : !V)
  %r = linalg.add ins(%y, %n : !V, !V) outs(%y : !V) -> !V
  return %r : !V
}

// CHECK-LABEL: @reductions(
// CHECK: arith.constant dense<0x7FF0000000000000>
// CHECK: arith.minimumf
// CHECK: arith.addf
// CHECK: arith.addf
func.func @reductions(%x: !V) -> tensor<f64> {
  %n = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : !V) outs(%x : !V) {
  ^bb0(%in: f64, %out: f64):
    %negated = arith.negf %in : f64
    linalg.yield %negated : f64
  } -> !V
  %least = arith.constant dense<0xFFF0000000000000> : tensor<f64>
  %top = linalg.reduce {arith.maximumf} ins(%n : !V) outs(%least : tensor<f64>) dimensions = [0]
  %zero = arith.constant dense<0.0> : tensor<f64>
  %sum = linalg.generic {indexing_maps = [#id, #all], iterator_types = ["reduction"]}
      ins(%n : !V) outs(%zero : tensor<f64>) {
  ^bb0(%in: f64, %out: f64):
    %wrapped = tensor.from_elements %out : tensor<f64>
    %running = tensor.extract %wrapped[] : tensor<f64>
    %next = arith.addf %running, %in : f64
    linalg.yield %next : f64
  } -> tensor<f64>
  %both = arith.addf %top, %sum : tensor<f64>
  %r = arith.negf %both : tensor<f64>
  return %r : tensor<f64>
}

// CHECK-LABEL: @diamonds(
func.func @diamonds(%x: f64) -> f64 {
  %n = arith.negf %x : f64
  %s = math.sin %n : f64
  %a = arith.addf %n, %s : f64
  %t = math.tanh %a : f64
  %b = arith.addf %a, %t : f64
  %r = arith.negf %b : f64
  return %r : f64
}

// CHECK-LABEL: @carried(
// CHECK: iter_args(%{{.*}} = %arg0)
// CHECK: arith.subf
func.func @carried(%x: f64, %y: f64, %n: index, %c: i1) -> f64 {
  %init = arith.negf %x : f64
  %last = scf.for %i = %n to %n step %n iter_args(%v = %init) -> f64 {
    %next = scf.if %c -> f64 {
      %s = math.sin %v : f64
      scf.yield %s : f64
    } else {
      %a = arith.addf %v, %y : f64
      scf.yield %a : f64
    }
    scf.yield %next : f64
  }
  %r = arith.negf %last : f64
  return %r : f64
}

// CHECK-LABEL: @carried_from_a_constant(
// CHECK: arith.constant -1.0
func.func @carried_from_a_constant(%y: f64, %c: i1) -> f64 {
  %one = arith.constant 1.0 : f64
  %last = scf.while (%v = %one) : (f64) -> f64 {
    scf.condition(%c) %v : f64
  } do {
  ^bb0(%v: f64):
    %next = arith.mulf %v, %y : f64
    scf.yield %next : f64
  }
  %r = arith.negf %last : f64
  return %r : f64
}

// x·y may overflow where -x·y did not.
// CHECK-LABEL: @integers(
// CHECK-NEXT: %[[P:.*]] = arith.muli %arg0, %arg1 : i32
// CHECK-NEXT: arith.subi %arg1, %[[P]] : i32
func.func @integers(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %n = arith.subi %zero, %x : i32
  %p = arith.muli %n, %y overflow<nsw> : i32
  %r = arith.addi %p, %y overflow<nuw> : i32
  return %r : i32
}
