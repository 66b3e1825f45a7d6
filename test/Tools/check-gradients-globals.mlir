// Each run of the check starts with the initial value of a global.
// RUN: tensor-run %s --derive=mode=grad --input=2 --check-gradients | FileCheck %s

// CHECK: {{^}}7

memref.global "private" @product : memref<f64> = dense<3.0>
memref.global "private" @sum : memref<f64> = uninitialized

func.func @main(%x: f64) -> f64 {
  %product = memref.get_global @product : memref<f64>
  %sum = memref.get_global @sum : memref<f64>
  %factor = memref.load %product[] : memref<f64>
  %scaled = arith.mulf %factor, %x : f64
  memref.store %scaled, %product[] : memref<f64>
  %square = arith.mulf %x, %x : f64
  %old = memref.atomic_rmw addf %square, %sum[] : (f64, memref<f64>) -> f64
  %term = memref.load %sum[] : memref<f64>
  %y = arith.addf %scaled, %term : f64
  return %y : f64
}
