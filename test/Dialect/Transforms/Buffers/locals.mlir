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
