// Without `arguments`, signatures and effects stay.
// RUN: tensor-opt %s --tad-buffers-to-tensors=arguments=false | FileCheck %s

func.func private @print(memref<2xf64>)

func.func private @put(%x: f64, %into: memref<2xf64>) {
  affine.store %x, %into[1] : memref<2xf64>
  return
}

// One callee writes an argument, a buffer that is printed, and one that is lifted.
// CHECK-LABEL: func.func @mixed(
// CHECK-SAME: %[[X:.*]]: f64, %[[LOG:.*]]: memref<2xf64>) -> f64
// CHECK-NEXT: %[[SHOWN:.*]] = memref.alloca()
// CHECK-NOT: memref.alloca
// CHECK: call @put(%[[X]], %[[LOG]])
// CHECK: call @put(%[[X]], %[[SHOWN]])
// CHECK: %[[STORED:.*]] = tensor.insert %[[X]]
// CHECK: call @print(%[[SHOWN]])
// CHECK: tensor.extract %[[STORED]]
func.func @mixed(%x: f64, %log: memref<2xf64>) -> f64 {
  %shown = memref.alloca() : memref<2xf64>
  %scratch = memref.alloca() : memref<2xf64>
  call @put(%x, %log) : (f64, memref<2xf64>) -> ()
  call @put(%x, %shown) : (f64, memref<2xf64>) -> ()
  call @put(%x, %scratch) : (f64, memref<2xf64>) -> ()
  call @print(%shown) : (memref<2xf64>) -> ()
  %y = affine.load %scratch[1] : memref<2xf64>
  return %y : f64
}

// CHECK-LABEL: func.func @picked_against_memory(
// CHECK: %[[LOCAL:.*]] = memref.alloc()
// CHECK: arith.select %{{.*}}, %[[LOCAL]]
func.func @picked_against_memory(%x: f64, %given: memref<2xf64>, %c: i1) {
  %local = memref.alloc() : memref<2xf64>
  %m = arith.select %c, %local, %given : memref<2xf64>
  affine.store %x, %m[0] : memref<2xf64>
  return
}

// CHECK-LABEL: func.func @returned(
// CHECK-NEXT: memref.alloc()
func.func @returned() -> memref<2xf64> {
  %local = memref.alloc() : memref<2xf64>
  return %local : memref<2xf64>
}

// An op that is not lifted is copied into each branch with its own region.
// CHECK-LABEL: func.func @copied_for_each_case(
// CHECK: scf.if
// CHECK: ^bb0(%[[FIRST:.*]]: f64):
// CHECK-NEXT: memref.atomic_yield %[[FIRST]]
// CHECK: } else {
// CHECK: ^bb0(%[[SECOND:.*]]: f64):
// CHECK-NEXT: memref.atomic_yield %[[SECOND]]
func.func @copied_for_each_case(%c: i1, %given: memref<f64>) {
  %a = memref.alloca() : memref<2xf64>
  %b = memref.alloca() : memref<2xf64>
  %m = arith.select %c, %a, %b : memref<2xf64>
  affine.for %i = 0 to 2 {
    %old = memref.generic_atomic_rmw %given[] : memref<f64> {
    ^bb0(%value: f64):
      memref.atomic_yield %value : f64
    }
    affine.store %old, %m[%i] : memref<2xf64>
  }
  return
}
