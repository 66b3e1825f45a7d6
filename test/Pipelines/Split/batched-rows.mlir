// The examples of a batched backward function share the rows of a sparse
// gradient, though the table's height is a residual.

// RUN: tensor-opt %s --tad-derive="mode=split sparse=0" -o %t
// RUN: FileCheck %s --check-prefix=TYPES --input-file=%t
// No residual is a tensor of `index`, which a device could not hold.
// TYPES: @main_backward(%arg0: index, %arg1: tensor<?xi64>

// DEFINE: %{run} = tensor-run %t --function=main_backward --derive=mode=vmap
// RUN: %{run} --input=[5,5] --input=[[1,2,2],[4,1,3]] --input=2x3xf64=1 | FileCheck %s
// CHECK{LITERAL}:      [[1 2 3 4]
// CHECK-NEXT{LITERAL}:  [1 2 3 4]]
// CHECK-NEXT{LITERAL}: [[1. 2. 0. 0.]
// CHECK-NEXT{LITERAL}:  [1. 0. 1. 1.]]

// RUN: not %{run} --input=[5,6] --input=[[1,2,2],[4,1,3]] --input=2x3xf64=1 2>&1 \
// RUN:   | grep 'the examples of a batch have tables of different sizes'

func.func @main(%table: tensor<?xf64>, %ids: tensor<?xi64>) -> tensor<?xf64> {
  %rows = tad.embedding %table[%ids] : tensor<?xf64>, tensor<?xi64> -> tensor<?xf64>
  return %rows : tensor<?xf64>
}
