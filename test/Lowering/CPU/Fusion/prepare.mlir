// RUN: tensor-opt %s --split-input-file --tad-cpu-prepare | FileCheck %s

// A named op becomes a generic, without its dimensions of size one.
// CHECK-LABEL: func.func @named
//       CHECK:   linalg.generic
//  CHECK-SAME:     iterator_types = ["parallel", "reduction"]
//  CHECK-SAME:     ins(%{{.*}} : tensor<8xf32>, tensor<8x4xf32>) outs(%{{.*}} : tensor<4xf32>)
//       CHECK:   tensor.expand_shape {{.*}} into tensor<1x4xf32>
func.func @named(%a: tensor<1x8xf32>, %b: tensor<8x4xf32>, %c: tensor<1x4xf32>) -> tensor<1x4xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<1x8xf32>, tensor<8x4xf32>) outs(%c : tensor<1x4xf32>) -> tensor<1x4xf32>
  return %d : tensor<1x4xf32>
}

// -----

// CHECK-LABEL: func.func @one_iteration
//   CHECK-NOT:   linalg.
//       CHECK:   math.exp %{{.*}} : f32
func.func @one_iteration(%x: tensor<1x1xf32>) -> tensor<1x1xf32> {
  %y = linalg.exp ins(%x : tensor<1x1xf32>) outs(%x : tensor<1x1xf32>) -> tensor<1x1xf32>
  return %y : tensor<1x1xf32>
}

// -----

// CHECK-LABEL: func.func @fill
//  CHECK-NEXT:   %[[SPLAT:.*]] = tensor.splat %arg0 : tensor<8xf32>
//  CHECK-NEXT:   return %[[SPLAT]]
func.func @fill(%value: f32) -> tensor<8xf32> {
  %empty = tensor.empty() : tensor<8xf32>
  %y = linalg.fill ins(%value : f32) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// An element of a splat is its scalar, also of a splat that this pass has made.
// CHECK-LABEL: func.func @extract
//  CHECK-NEXT:   return %arg0
func.func @extract(%value: f32, %i: index) -> f32 {
  %empty = tensor.empty() : tensor<8xf32>
  %splat = linalg.map outs(%empty : tensor<8xf32>) (%out: f32) {
    linalg.yield %value : f32
  }
  %element = tensor.extract %splat[%i] : tensor<8xf32>
  return %element : f32
}

// -----

// A body that holds a call cannot be vectorized, so the op becomes loops.
func.func private @opaque(f32) -> f32
// CHECK-LABEL: func.func @call
//   CHECK-NOT:   linalg.
//       CHECK:   scf.for
//       CHECK:     tensor.extract
//       CHECK:     call @opaque
//       CHECK:     tensor.insert
func.func @call(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = linalg.map ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) (%a: f32, %out: f32) {
    %b = func.call @opaque(%a) : (f32) -> f32
    linalg.yield %b : f32
  }
  return %y : tensor<8xf32>
}

// -----

// Affine arithmetic and queries of sizes do not keep a body from being vectorized.
// CHECK-LABEL: func.func @body
//       CHECK:   tensor.dim
//       CHECK:   linalg.generic
//   CHECK-NOT:     affine.apply
//       CHECK:     tensor.extract
func.func @body(%x: tensor<?xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %y = tensor.generate {
  ^bb0(%i: index):
    %n = tensor.dim %x, %c0 : tensor<?xf32>
    %j = affine.apply affine_map<(i)[n] -> (n - 1 - i)>(%i)[%n]
    %a = tensor.extract %x[%j] : tensor<?xf32>
    tensor.yield %a : f32
  } : tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// CHECK-LABEL: func.func @pad
//  CHECK-NEXT:   %[[SPLAT:.*]] = tensor.splat %arg1 : tensor<11xf32>
//  CHECK-NEXT:   tensor.insert_slice %arg0 into %[[SPLAT]][1] [8] [1]
func.func @pad(%x: tensor<8xf32>, %value: f32) -> tensor<11xf32> {
  %y = tensor.pad %x low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %value : f32
  } : tensor<8xf32> to tensor<11xf32>
  return %y : tensor<11xf32>
}

// -----

// CHECK-LABEL: func.func @concat
//  CHECK-NEXT:   %[[EMPTY:.*]] = tensor.empty() : tensor<11xf32>
//  CHECK-NEXT:   %[[FIRST:.*]] = tensor.insert_slice %arg0 into %[[EMPTY]][0] [8] [1]
//  CHECK-NEXT:   tensor.insert_slice %arg1 into %[[FIRST]][8] [3] [1]
func.func @concat(%x: tensor<8xf32>, %y: tensor<3xf32>) -> tensor<11xf32> {
  %z = tensor.concat dim(0) %x, %y : (tensor<8xf32>, tensor<3xf32>) -> tensor<11xf32>
  return %z : tensor<11xf32>
}

// -----

// An insertion takes the generic itself, with no reshape between them.
// CHECK-LABEL: func.func @insertion
//       CHECK:   %[[ROW:.*]] = linalg.generic
//       CHECK:   tensor.insert_slice %[[ROW]] into %arg1[2, 0] [1, 8] [1, 1] : tensor<8xf32>
func.func @insertion(%x: tensor<1x8xf32>, %all: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %row = linalg.exp ins(%x : tensor<1x8xf32>) outs(%x : tensor<1x8xf32>) -> tensor<1x8xf32>
  %y = tensor.insert_slice %row into %all[2, 0][1, 8][1, 1] : tensor<1x8xf32> into tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}

// -----

// CHECK-LABEL: func.func @select
//  CHECK-NEXT:   scf.if %arg0
//  CHECK-NEXT:     scf.yield %arg1
//  CHECK-NEXT:   else
//  CHECK-NEXT:     scf.yield %arg2
func.func @select(%c: i1, %x: tensor<8xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {
  %z = arith.select %c, %x, %y : tensor<8xf32>
  return %z : tensor<8xf32>
}

// -----

// A scatter becomes a loop over its indices, with a kernel for each row.
// CHECK-LABEL: func.func @scatter
//       CHECK:   scf.for
//       CHECK:     tensor.extract %{{.*}} : tensor<5xindex>
//       CHECK:     linalg.generic {{.*}} outs(%{{.*}} : tensor<16xf32>)
//       CHECK:     tensor.insert_slice
func.func @scatter(%table: tensor<10x16xf32>, %ids: tensor<5xindex>, %rows: tensor<5x16xf32>) -> tensor<10x16xf32> {
  %y = tad.scatter_add %rows into %table[%ids] coordinates [-1, 1] index_dims [0]
      : (tensor<5x16xf32>, tensor<10x16xf32>, tensor<5xindex>) -> tensor<10x16xf32>
  return %y : tensor<10x16xf32>
}

// -----

// A long sliding sum takes a logarithmic number of elementwise passes.
// CHECK-LABEL: func.func @window
// CHECK-COUNT-3: linalg.generic {{.*}} iterator_types = ["parallel"]}
//   CHECK-NOT:   "reduction"
func.func @window(%x: tensor<95xf32>, %sums: tensor<64xf32>) -> tensor<64xf32> {
  %window = tensor.empty() : tensor<32xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i + k)>, affine_map<(i, k) -> (k)>,
                                        affine_map<(i, k) -> (i)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%x, %window : tensor<95xf32>, tensor<32xf32>) outs(%sums : tensor<64xf32>) {
  ^bb0(%a: f32, %unused: f32, %old: f32):
    %new = arith.addf %old, %a : f32
    linalg.yield %new : f32
  } -> tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

// An affine loop over tensors becomes an `scf.for`, and invariant work leaves it.
// CHECK-LABEL: func.func @loop
//       CHECK:   math.exp
//       CHECK:   scf.for
//   CHECK-NOT:     math.exp
//       CHECK:     arith.addf
func.func @loop(%x: tensor<8xf32>, %start: tensor<8xf32>) -> tensor<8xf32> {
  %y = affine.for %i = 0 to 10 iter_args(%sum = %start) -> tensor<8xf32> {
    %e = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
    %next = linalg.add ins(%sum, %e : tensor<8xf32>, tensor<8xf32>) outs(%sum : tensor<8xf32>) -> tensor<8xf32>
    affine.yield %next : tensor<8xf32>
  }
  return %y : tensor<8xf32>
}

// -----

// Signed and unsigned types become signless.
// CHECK-LABEL: func.func @signs(%arg0: tensor<8xi32>) -> tensor<8xi32>
func.func @signs(%x: tensor<8xui32>) -> tensor<8xui32> {
  return %x : tensor<8xui32>
}

// -----

// What inlining has made constant is simplified.
// CHECK-LABEL: func.func @simplified
//  CHECK-NEXT:   return %arg0
func.func @simplified(%x: tensor<8xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {
  %true = arith.constant true
  %z = scf.if %true -> tensor<8xf32> {
    scf.yield %x : tensor<8xf32>
  } else {
    scf.yield %y : tensor<8xf32>
  }
  return %z : tensor<8xf32>
}

// -----

// Ops that have become equal are merged.
// CHECK-LABEL: func.func @merged
//       CHECK:   %[[EXP:.*]] = linalg.generic
//       CHECK:   return %[[EXP]], %[[EXP]]
func.func @merged(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %named = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %mapped = linalg.map {math.exp} ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>)
  return %named, %mapped : tensor<8xf32>, tensor<8xf32>
}
