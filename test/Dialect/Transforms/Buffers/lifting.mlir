// What loads, stores, views and `linalg` ops become.
// RUN: tensor-opt %s --split-input-file --tad-buffers-to-tensors | FileCheck %s --implicit-check-not=memref

// Only the arguments that a store reaches are returned, and a loop carries only what it writes.
// CHECK-LABEL: func.func @signature(
// CHECK-SAME: %[[A:.*]]: tensor<?xf64>, %[[S:.*]]: f64, %[[B:.*]]: tensor<?xf64>, %[[C:.*]]: tensor<f64>) -> (f64, tensor<?xf64>, tensor<f64>)
// CHECK: %[[LAST:.*]] = scf.for %[[I:.*]] = {{.*}} iter_args(%[[CARRIED:[^ ]*]] = %[[B]]) -> (tensor<?xf64>)
// CHECK-NEXT: %[[X:.*]] = tensor.extract %[[A]][%[[I]]]
// CHECK-NEXT: %[[NEXT:.*]] = tensor.insert %[[X]] into %[[CARRIED]][%[[I]]]
// CHECK-NEXT: scf.yield %[[NEXT]]
// CHECK-NEXT: } {tad.checkpoint}
// CHECK: return %[[S]], %[[LAST]], %
func.func @signature(%a: memref<?xf64>, %s: f64, %b: memref<?xf64, strided<[?], offset: ?>>, %c: memref<f64>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : memref<?xf64>
  memref.store %s, %c[] : memref<f64>
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : memref<?xf64>
    memref.store %x, %b[%i] : memref<?xf64, strided<[?], offset: ?>>
  } {tad.checkpoint}
  return %s : f64
}

// -----

// CHECK-LABEL: func.func @scalars_on_the_stack(
// CHECK-NOT: llvm.{{alloca|load|store|mlir.undef}}
// CHECK-NOT: tensor
// CHECK: scf.for {{.*}} -> (f64, f64)
// CHECK-NOT: tensor
// CHECK: return
func.func @scalars_on_the_stack(%x: f64) -> f64 {
  %one = llvm.mlir.constant(1 : i64) : i64
  %undefined = llvm.mlir.undef : f64
  %sum = memref.alloca() : memref<1xf64>
  %last = llvm.alloca %one x f64 : (i64) -> !llvm.ptr
  llvm.store %undefined, %last : f64, !llvm.ptr
  affine.for %i = 0 to 4 {
    %old = affine.load %sum[0] : memref<1xf64>
    %new = arith.addf %old, %x : f64
    affine.store %new, %sum[0] : memref<1xf64>
    llvm.store %old, %last : f64, !llvm.ptr
  }
  %y = llvm.load %last : !llvm.ptr -> f64
  return %y : f64
}

// -----

// CHECK-LABEL: func.func @element_through_views(
// CHECK-SAME: %[[A:.*]]: tensor<8x6xf64>, %[[I:.*]]: index, %[[J:.*]]: index)
// CHECK-NOT: slice
// CHECK: %[[SCALED:.*]] = arith.muli %[[I]], %c2
// CHECK: %[[COLUMN:.*]] = arith.addi %[[SCALED]], %c1
// CHECK: tensor.extract %[[A]][%[[J]], %[[COLUMN]]]
func.func @element_through_views(%a: memref<8x6xf64>, %i: index, %j: index) -> f64 {
  %t = memref.transpose %a (i, j) -> (j, i) : memref<8x6xf64> to memref<6x8xf64, strided<[1, 6]>>
  %odd = memref.subview %t[1, 0] [3, 8] [2, 1] : memref<6x8xf64, strided<[1, 6]>> to memref<3x8xf64, strided<[2, 6], offset: 1>>
  %x = memref.load %odd[%i, %j] : memref<3x8xf64, strided<[2, 6], offset: 1>>
  return %x : f64
}

// -----

// A buffer whose addresses matter is kept flat.
// CHECK-LABEL: func.func @flat(
// CHECK: %[[FLAT:.*]] = tensor.collapse_shape
// CHECK: %[[STORED:.*]] = tensor.insert %{{.*}} into %[[FLAT]][%{{.*}}] : tensor<48xf64>
// CHECK: %[[SHAPED:.*]] = tensor.expand_shape %[[STORED]]
// CHECK: return %[[SHAPED]] : tensor<8x6xf64>
func.func @flat(%a: memref<8x6xf64>, %i: index, %x: f64) {
  %diagonal = memref.reinterpret_cast %a to offset: [0], sizes: [6], strides: [7] : memref<8x6xf64> to memref<6xf64, strided<[7]>>
  memref.store %x, %diagonal[%i] : memref<6xf64, strided<[7]>>
  return
}

// -----

!Block = memref<2x2xf64, strided<[4, 1], offset: ?>>

// CHECK-LABEL: func.func @disjoint_blocks(
// CHECK-NOT: scf.for
// CHECK: linalg.matmul {{.*}} -> tensor<2x2xf64>
// CHECK: tensor.insert_slice
func.func @disjoint_blocks(%a: memref<4x4xf64>, %k: index) {
  %top = memref.subview %a[0, %k] [2, 2] [1, 1] : memref<4x4xf64> to !Block
  %bottom = memref.subview %a[2, %k] [2, 2] [1, 1] : memref<4x4xf64> to !Block
  linalg.matmul ins(%top, %top : !Block, !Block) outs(%bottom : !Block)
  return
}

// CHECK-LABEL: func.func @elementwise_in_place(
// CHECK-NEXT: linalg.add
func.func @elementwise_in_place(%a: memref<4xf64>) {
  linalg.add ins(%a, %a : memref<4xf64>, memref<4xf64>) outs(%a : memref<4xf64>)
  return
}

// CHECK-LABEL: func.func @reads_what_it_wrote(
// CHECK-NOT: linalg
// CHECK-COUNT-3: scf.for
func.func @reads_what_it_wrote(%a: memref<2x2xf64>) {
  linalg.matmul ins(%a, %a : memref<2x2xf64>, memref<2x2xf64>) outs(%a : memref<2x2xf64>)
  return
}

// -----

// The branch on which buffer is which stands outside the inner loop, and no contents move.
// CHECK-LABEL: func.func @swapped(
// CHECK: scf.for {{.*}} -> (index, tensor<8xf64>, tensor<8xf64>)
// CHECK: scf.if
// CHECK: scf.for
// CHECK-NOT: scf.if
// CHECK: } else {
// CHECK: scf.for
// CHECK-NOT: scf.{{if|for}}
// CHECK: return
func.func @swapped(%a: memref<8xf64>, %b: memref<8xf64>, %n: index) {
  %c1 = arith.constant 1 : index
  %last:2 = scf.for %t = %c1 to %n step %c1 iter_args(%from = %a, %to = %b) -> (memref<8xf64>, memref<8xf64>) {
    affine.for %i = 1 to 8 {
      %x = affine.load %from[%i - 1] : memref<8xf64>
      affine.store %x, %to[%i] : memref<8xf64>
    }
    scf.yield %to, %from : memref<8xf64>, memref<8xf64>
  }
  return
}

// A buffer that is picked only to be read is not returned.
// CHECK-LABEL: func.func @picked_and_read(
// CHECK-SAME: -> tensor<4xf64> {
func.func @picked_and_read(%a: memref<4xf64>, %b: memref<4xf64>, %c: i1) {
  %m = arith.select %c, %a, %b : memref<4xf64>
  %x = affine.load %m[0] : memref<4xf64>
  affine.store %x, %a[1] : memref<4xf64>
  return
}

// -----

// CHECK-NOT: @set
// CHECK: func.func private @clear_lifted(%{{.*}}: index, %{{.*}}: tensor<4xf64>) -> tensor<4xf64>
// CHECK: call @clear_lifted
// CHECK: func.func @calls(
// CHECK: call @clear_lifted
func.func private @set(%a: memref<4xf64>, %i: index) {
  %zero = arith.constant 0.0 : f64
  memref.store %zero, %a[%i] : memref<4xf64>
  return
}

func.func private @clear(%a: memref<4xf64>, %n: index) {
  %c1 = arith.constant 1 : index
  %more = arith.cmpi uge, %n, %c1 : index
  scf.if %more {
    %i = arith.subi %n, %c1 : index
    func.call @set(%a, %i) : (memref<4xf64>, index) -> ()
    func.call @clear(%a, %i) : (memref<4xf64>, index) -> ()
  }
  return
}

func.func @calls(%a: memref<4xf64>, %n: index) {
  call @clear(%a, %n) : (memref<4xf64>, index) -> ()
  return
}

// -----

// CHECK-LABEL: func.func @checkpointed(
// CHECK: scf.for
// CHECK: } {tad.checkpoint}
func.func @checkpointed(%a: memref<4xf64>, %x: f64) {
  affine.for %i = 0 to 4 {
    affine.store %x, %a[%i] : memref<4xf64>
  } {tad.checkpoint}
  return
}
