// RUN: tensor-opt %s --tad-cpu-legalize | FileCheck %s

// CHECK-LABEL: @branches(
// CHECK-SAME:    %[[C:.*]]: i1, %[[A:.*]]: tensor<4xf32>)
// CHECK:       %[[R:.*]] = scf.if %[[C]] -> (tensor<4xf32>)
// CHECK:         arith.negf %[[A]]
// CHECK:       } else {
// CHECK-NEXT:    scf.yield %[[A]]
// CHECK:       return %[[R]]
func.func @branches(%c: i1, %a: tensor<4xf32>) -> tensor<4xf32> {
  cf.cond_br %c, ^negate, ^end(%a : tensor<4xf32>)
^negate:
  %b = arith.negf %a : tensor<4xf32>
  cf.br ^end(%b : tensor<4xf32>)
^end(%r: tensor<4xf32>):
  return %r : tensor<4xf32>
}

// On the path that leaves the loop, its next value is not defined.
// CHECK-LABEL: @loop(
// CHECK-NOT:   ub.poison : tensor
// CHECK:       tensor.empty
// CHECK:       scf.while
func.func @loop(%a: tensor<?xf32>, %limit: f32, %i: index) -> tensor<?xf32> {
  cf.br ^test(%a : tensor<?xf32>)
^test(%v: tensor<?xf32>):
  %element = tensor.extract %v[%i] : tensor<?xf32>
  %more = arith.cmpf olt, %element, %limit : f32
  cf.cond_br %more, ^body, ^done
^body:
  %next = arith.addf %v, %v : tensor<?xf32>
  cf.br ^test(%next : tensor<?xf32>)
^done:
  return %v : tensor<?xf32>
}

// CHECK-LABEL: @no_tensors(
// CHECK:       cf.cond_br
// CHECK:       scf.forall
func.func @no_tensors(%c: i1, %m: memref<4xf32>, %x: f32) {
  cf.cond_br %c, ^fill, ^end
^fill:
  scf.forall (%i) in (4) {
    memref.store %x, %m[%i] : memref<4xf32>
  }
  cf.br ^end
^end:
  return
}

// CHECK-LABEL: @parallel(
// CHECK:       scf.for %
// CHECK-NEXT:    tensor.extract
func.func @parallel(%t: tensor<4xf32>, %m: memref<4xf32>) {
  scf.forall (%i) in (4) {
    %x = tensor.extract %t[%i] : tensor<4xf32>
    memref.store %x, %m[%i] : memref<4xf32>
  }
  return
}

// CHECK-LABEL: @encodings(
// CHECK-SAME:    tensor<2xf32>, %{{.*}}: tensor<2xf32, #sparse>) -> tensor<2xf32> {
// CHECK-NEXT:  arith.constant dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>{{$}}
#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @encodings(%a: tensor<2xf32, "tag">, %b: tensor<2xf32, #sparse>) -> tensor<2xf32, "tag"> {
  %c = arith.constant dense<[1.0, 2.0]> : tensor<2xf32, "tag">
  return %c : tensor<2xf32, "tag">
}

// In a branch, the loaded bound is no affine symbol.
// CHECK-LABEL: @affine_in_a_block(
// CHECK:       scf.if
// CHECK:         scf.for
// CHECK-NEXT:      memref.store
func.func @affine_in_a_block(%c: i1, %t: tensor<4xf32>, %m: memref<4xf32>, %bound: memref<index>, %x: f32) {
  cf.cond_br %c, ^fill, ^end
^fill:
  %n = memref.load %bound[] : memref<index>
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<4xf32>
  }
  cf.br ^end
^end:
  return
}
