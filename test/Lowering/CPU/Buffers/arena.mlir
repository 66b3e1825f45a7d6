// The temporaries of a function share one block of memory. In each function here,
// `tensor.insert` copies an argument into a temporary.

// RUN: tensor-opt %s --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=haswell" \
// RUN:   | FileCheck %s --implicit-check-not='call @aligned_alloc' \
// RUN:       --implicit-check-not='call @free' --implicit-check-not=llvm.alloca

!large = tensor<2048xf32>

// The second temporary takes the place of the first, which is dead.
// CHECK-LABEL: func.func @reused
//       CHECK:   %[[ARENA:.*]] = llvm.call @aligned_alloc(%{{.*}}, %c8{{[0-9][0-9][0-9]}}_i64)
//       CHECK:   call @tad.kernel.copy{{.*}}, %[[ARENA]])
//       CHECK:   call @tad.kernel.copy{{.*}}, %[[ARENA]])
//       CHECK:   llvm.call @free(%[[ARENA]])
func.func @reused(%x: !large, %value: f32, %i: index, %j: index) -> f32 {
  %first = tensor.insert %value into %x[%i] : !large
  %a = tensor.extract %first[%j] : !large
  %second = tensor.insert %a into %x[%j] : !large
  %b = tensor.extract %second[%i] : !large
  return %b : f32
}

// Two that are live together are not a whole number of pages apart, where they would
// compete for the same sets of the cache.
// CHECK-LABEL: func.func @together
//       CHECK:   %[[ARENA:.*]] = llvm.call @aligned_alloc
//       CHECK:   call @tad.kernel.copy{{.*}}, %[[ARENA]])
//       CHECK:   arith.constant 8512 : index
//       CHECK:   %[[SECOND:.*]] = llvm.getelementptr %[[ARENA]]{{.*}}, i8
//       CHECK:   call @tad.kernel.copy{{.*}}, %[[SECOND]])
//       CHECK:   llvm.call @free(%[[ARENA]])
func.func @together(%x: !large, %value: f32, %i: index, %j: index) -> (f32, f32) {
  %first = tensor.insert %value into %x[%i] : !large
  %second = tensor.insert %value into %x[%j] : !large
  %a = tensor.extract %first[%j] : !large
  %b = tensor.extract %second[%i] : !large
  return %a, %b : f32, f32
}

// A small arena is on the stack, and a temporary in a loop is allocated once.
// CHECK-LABEL: func.func @small
//       CHECK:   %[[ARENA:.*]] = llvm.alloca
//       CHECK:   scf.for
//       CHECK:     call @tad.kernel.copy{{.*}}, %[[ARENA]])
func.func @small(%x: tensor<64xf32>, %value: f32, %from: index, %to: index, %step: index) -> f32 {
  %last = scf.for %i = %from to %to step %step iter_args(%a = %value) -> f32 {
    %y = tensor.insert %a into %x[%i] : tensor<64xf32>
    %b = tensor.extract %y[%from] : tensor<64xf32>
    scf.yield %b : f32
  }
  return %last : f32
}

// A temporary of dynamic size is freed after its last use.
// CHECK-LABEL: func.func @dynamic
//       CHECK:   %[[BUFFER:.*]] = llvm.call @aligned_alloc
//       CHECK:   llvm.load
//  CHECK-NEXT:   llvm.call @free(%[[BUFFER]])
//  CHECK-NEXT:   math.sqrt
func.func @dynamic(%x: tensor<?xf32>, %value: f32, %i: index, %j: index) -> f32 {
  %y = tensor.insert %value into %x[%i] : tensor<?xf32>
  %a = tensor.extract %y[%j] : tensor<?xf32>
  %b = math.sqrt %a : f32
  return %b : f32
}

// Two adjacent places that are free hold one temporary of twice the size.
// CHECK-LABEL: func.func @merged
//       CHECK:   %[[ARENA:.*]] = llvm.call @aligned_alloc
//       CHECK:   call @tad.kernel.copy_4096xf32{{.*}}, %[[ARENA]])
//       CHECK:   llvm.call @free(%[[ARENA]])
func.func @merged(%x: !large, %y: tensor<4096xf32>, %value: f32, %i: index, %j: index) -> (f32, f32) {
  %first = tensor.insert %value into %x[%i] : !large
  %second = tensor.insert %value into %x[%j] : !large
  %a = tensor.extract %first[%j] : !large
  %b = tensor.extract %second[%i] : !large
  %third = tensor.insert %a into %y[%i] : tensor<4096xf32>
  %c = tensor.extract %third[%j] : tensor<4096xf32>
  return %b, %c : f32, f32
}
