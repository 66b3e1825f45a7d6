// Tensors with an encoding. Batches and Jacobians have none.

// RUN: tensor-opt %s --tad-derive="function=main mode=vmap" --tad-derive="function=main mode=jacobian" \
// RUN:   --tad-derive="function=main mode=hessian" --tad-derive="function=main mode=split" --tad-to-linalg -o %t
// RUN: FileCheck %s --input-file=%t
// CHECK: @main_vmap(%arg0: tensor<?x2xf64>) -> tensor<?x2xf64>
// CHECK: @main_jacobian(%arg0: tensor<2xf64, "e">) -> tensor<2x2xf64>
// CHECK: @main_backward({{.*}}) -> tensor<2xf64, "e">

// RUN: tensor-run %t --function=main_vmap --input=[[2,3]] | FileCheck %s --check-prefix=VALUE
// VALUE{LITERAL}: [[4. 9.]]

func.func @main(%x: tensor<2xf64, "e">) -> tensor<2xf64, "e"> {
  %y = arith.mulf %x, %x : tensor<2xf64, "e">
  return %y : tensor<2xf64, "e">
}
