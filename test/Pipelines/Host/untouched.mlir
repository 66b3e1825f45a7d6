// `--tad-derive` only adds lines to a module.

// DEFINE: %{body} = sed -n '/^module/,/^}/p'
// DEFINE: %{is-untouched} = %{body} %t.after | not diff %t.before - | not grep '^<'
// RUN: tensor-opt %s | %{body} > %t.before
// RUN: tensor-opt %s --tad-derive="function=f wrt=0" -o %t.after
// RUN: %{is-untouched}
// RUN: FileCheck %s --input-file=%t.after
// RUN: tensor-opt %s --tad-derive="function=f mode=split" --tad-derive="function=f_backward mode=jvp" \
// RUN:   --tad-derive="function=lookup sparse=0" --tad-derive="function=lookup mode=vmap strong-zeros=off" -o %t.after
// RUN: %{is-untouched}

// RUN: tensor-run %t.after --function=lookup_grad --input='[[1], [2], [3]]' --input='[1]' | FileCheck %s --check-prefix=ROWS
// ROWS:      [1]
// ROWS-NEXT: {{\[\[}}4.]]
// RUN: tensor-run %s --derive="function=f wrt=0" --input=0 | FileCheck %s --check-prefix=VALUE
// VALUE: 6.0

// CHECK-LABEL: func.func @f_grad(
// CHECK-NOT:     tosa.
// CHECK:         memref.get_global @scale
// CHECK-NOT:     tosa.
// CHECK:       dialect_resources

memref.global "private" constant @scale : memref<f32> = dense<1.5>

func.func private @callee(%x: tensor<f32>) -> tensor<f32> {
  %y = tosa.tanh %x : (tensor<f32>) -> tensor<f32>
  %minus = arith.negf %y : tensor<f32>
  %plus = arith.negf %minus : tensor<f32>
  return %plus : tensor<f32>
^unreachable:
  %cycle = tensor.cast %cycle : tensor<f32> to tensor<f32>
  return %cycle : tensor<f32>
}

func.func @f(%x: tensor<f32>) -> tensor<f32> {
  %unused = arith.constant 7 : i32
  %a = call @callee(%x) : (tensor<f32>) -> tensor<f32>
  %b = arith.addf %a, %a : tensor<f32>
  %global = memref.get_global @scale : memref<f32>
  %number = memref.load %global[] : memref<f32>
  %scale = tensor.from_elements %number : tensor<f32>
  %two = arith.constant dense_resource<two> : tensor<f32>
  %c = arith.mulf %b, %scale : tensor<f32>
  %d = arith.mulf %c, %two : tensor<f32>
  return %d : tensor<f32>
}

// Gradient kinds inline such a function, and erase it.
func.func private @rows(%table: tensor<3x1xf32>, %ids: tensor<1xi64>) -> tensor<1x1xf32> {
  %rows = tad.embedding %table[%ids] : tensor<3x1xf32>, tensor<1xi64> -> tensor<1x1xf32>
  return %rows : tensor<1x1xf32>
}

func.func @lookup(%table: tensor<3x1xf32>, %ids: tensor<1xi64>) -> f32 {
  %c0 = arith.constant 0 : index
  %rows = call @rows(%table, %ids) : (tensor<3x1xf32>, tensor<1xi64>) -> tensor<1x1xf32>
  %x = tensor.extract %rows[%c0, %c0] : tensor<1x1xf32>
  %y = tad.chain_mul %x, %x : f32
  return %y : f32
}

// Neither op can be lowered.
func.func @unrelated(%x: tensor<*xf32>, %y: tensor<4xf32>, %zero: f32) -> (tensor<*xf32>, tensor<?xf32>) {
  %a = tosa.tanh %x : (tensor<*xf32>) -> tensor<*xf32>
  %minus = arith.constant -1 : index
  %b = tensor.pad %y low[%minus] high[0] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<4xf32> to tensor<?xf32>
  return %a, %b : tensor<*xf32>, tensor<?xf32>
}

{-#
  dialect_resources: { builtin: { two: "0x0400000000000040" } }
#-}
