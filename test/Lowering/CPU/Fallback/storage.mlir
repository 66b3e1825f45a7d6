// Poison tensors and memory spaces, which only the tuned path takes.
// RUN: tensor-run %s --function=poison --input=[1,2] | FileCheck %s
// RUN: tensor-run %s --function=allocated --input=[1,2] | FileCheck %s
// RUN: tensor-run %s --function=viewed --input=[1,2] | FileCheck %s
// CHECK: [2. 4.]

!t = tensor<2xf32>

func.func @poison(%x: !t) -> !t {
  %out = ub.poison : !t
  %y = linalg.add ins(%x, %x : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

func.func @allocated(%x: !t) -> !t {
  %out = bufferization.alloc_tensor() {memory_space = 1 : i64} : !t
  %y = linalg.add ins(%x, %x : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

func.func @viewed(%x: !t) -> !t {
  %two = arith.constant 2.0 : f32
  %buffer = memref.alloca() : memref<2xf32, 1>
  linalg.fill ins(%two : f32) outs(%buffer : memref<2xf32, 1>)
  %view = bufferization.to_tensor %buffer restrict : memref<2xf32, 1> to !t
  %y = arith.mulf %view, %x : !t
  return %y : !t
}
