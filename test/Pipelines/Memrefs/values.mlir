// The numbers of a function on memrefs, in each mode.

// RUN: %expect %s
// RUN: tensor-run %s --function=step --input=2 --input='[1, 2]' --input='[3, 4]' --check-gradients | FileCheck %s --check-prefix=ALL
// ALL: gradient of @step: 5 of 5 entries checked, 5 agree
// RUN: tensor-run %s --function=step --derive="mode=vjp wrt=1,2 shadows=true" --check-gradients --input=2 \
// RUN:   --input='[1, 2]' --input='[0, 0]' --input='[3, 4]' --input='[0, 0]' --input=1 | FileCheck %s --check-prefix=SHADOWS
// SHADOWS: gradient of @step: 4 of 4 entries checked, 4 agree

// y = a x y, and the result is the sum of that.
// EXPECT: (2.0, [1, 2], [3, 4]) == 22, [6, 16]
// EXPECT: grad:wrt=0,1,2 (2.0, [1, 2], [3, 4]) == 11, [6, 8], [2, 4]
// EXPECT: jvp:wrt=1 (2.0, [1, 2], [3, 4], [1, 0]) == 22, [6, 16], 6, [6, 0]
// EXPECT: jacobian:wrt=2 (2.0, [1, 2], [3, 4]) == [2, 4], [[2, 0], [0, 4]]
// EXPECT: grad:wrt=1 jacobian:wrt=2 (2.0, [1, 2], [3, 4]) == [[2, 0], [0, 2]]
// EXPECT: vmap:wrt=1 (2.0, [[1, 2], [0, 1]], [3, 4]) == [22, 8], [[6, 16], [0, 8]]
// EXPECT: vjp:wrt=1,2 (2.0, [1, 2], [3, 4], 1.0, [10, 0]) == 22, [6, 16], [66, 8], [22, 4]
//
// With shadows it returns the buffers that it writes: here y and its shadow,
// EXPECT: jvp:wrt=2,0:shadows=true (2.0, [1, 2], [3, 4], [1, 0], 1.0) == 22, 13, [6, 16], [5, 8]
// and here also the shadow of x, to which the gradient is added.
// EXPECT: vjp:wrt=0,1,2:shadows=true (2.0, [1, 2], [100, 200], [3, 4], [10, 0], 1.0) == 22, 41, [166, 208], [6, 16], [22, 4]
// A buffer outside `wrt` ends with no cotangent.
// EXPECT: vjp:wrt=1:shadows=true (2.0, [1, 2], [0, 0], [3, 4], 1.0) == 22, [6, 8], [6, 16]
// A derivative on memrefs can be differentiated again.
// EXPECT: vjp:wrt=1:shadows=true jvp:wrt=3 (2.0, [1, 2], [0, 0], [3, 4], 1.0, [1, 0]) == 22, [6, 8], [6, 16], 2, [2, 0], [2, 0]
func.func @step(%a: f64, %x: memref<?xf64>, %y: memref<?xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %n = memref.dim %x, %c0 : memref<?xf64>
  %sum = affine.for %i = 0 to %n iter_args(%partial = %zero) -> f64 {
    %xi = affine.load %x[%i] : memref<?xf64>
    %yi = affine.load %y[%i] : memref<?xf64>
    %ax = arith.mulf %a, %xi : f64
    %new = arith.mulf %ax, %yi : f64
    affine.store %new, %y[%i] : memref<?xf64>
    %more = arith.addf %partial, %new : f64
    affine.yield %more : f64
  }
  return %sum : f64
}

// The derivative keeps its memref, and runs as any function on memrefs does.
// EXPECT: grad (3.0, 0.0) == 6, 3
// EXPECT: hessian (3.0, 0.0) == 2, 3
// EXPECT: vmap ([3.0, 4.0], 0.0) == [9, 16], 4
func.func @logs(%x: f64, %log: memref<f64>) -> f64 {
  memref.store %x, %log[] : memref<f64>
  %y = arith.mulf %x, %x : f64
  return %y : f64
}

memref.global "private" @total : memref<f64> = dense<5.0>

// What a global holds on entry is a constant.
// EXPECT: value_and_grad (3.0) == 45, 30
func.func @accumulates(%x: memref<f64>) -> f64 {
  %total = memref.get_global @total : memref<f64>
  %old = memref.load %total[] : memref<f64>
  %factor = memref.load %x[] : memref<f64>
  %new = arith.mulf %old, %factor : f64
  memref.store %new, %total[] : memref<f64>
  %again = memref.load %total[] : memref<f64>
  %y = arith.mulf %again, %factor : f64
  return %y : f64
}
