// At -O0, a loop frees its buffers without comparing every pair of pointers.
// RUN: tensor-opt %s --tad-to-loops=opt-level=0 | FileCheck %s
// RUN: %expect %s

// One tensor is updated in place, and the other is made anew on each trip.
// CHECK:     scf.for {{.*}} iter_args
// CHECK-NOT:   dealloc_helper
// CHECK:       memref.dealloc
// CHECK-NOT:   {{dealloc}}
// CHECK:       scf.yield {{.*}} : memref<3xf64>, memref<3xf64>, i1, i1
// EXPECT: ([1.0, 2, 3], 3) == [1, 4, 81], [1, 256, 6561]
// EXPECT: ([1.0, 2, 3], 0) == [1, 2, 3], [1, 2, 3]
func.func @squares(%x: tensor<3xf64>, %n: index) -> (tensor<3xf64>, tensor<3xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %log, %last = scf.for %i = %c0 to %n step %c1 iter_args(%kept = %x, %v = %x) -> (tensor<3xf64>, tensor<3xf64>) {
    %element = tensor.extract %v[%i] : tensor<3xf64>
    %noted = tensor.insert %element into %kept[%i] : tensor<3xf64>
    %square = arith.mulf %v, %v : tensor<3xf64>
    scf.yield %noted, %square : tensor<3xf64>, tensor<3xf64>
  }
  return %log, %last : tensor<3xf64>, tensor<3xf64>
}
