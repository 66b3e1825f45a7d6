// RUN: tensor-opt %s --tad-derive="mode=split name=g" | FileCheck %s --check-prefix=NAMED
// NAMED: func.func @g_forward(
// NAMED: func.func @g_backward(

// RUN: not tensor-opt %s --tad-derive="mode=split name=taken" 2>&1 | FileCheck %s --check-prefix=TAKEN
// TAKEN: @taken_backward exists already; choose another with name=

// RUN: tensor-opt %s --tad-derive="mode=split strong-zeros=off" | FileCheck %s --check-prefix=PLAIN
// PLAIN: func.func @main_backward(
// PLAIN-NOT: tad.chain_mul

// tensor-run runs forward, unless backward is named.
// RUN: tensor-run %s --derive=mode=split --input='[1, 2]' | FileCheck %s --check-prefix=FORWARD
// FORWARD: [9. 4.]
// FORWARD-NEXT: [1. 2.]
// RUN: tensor-run %s --derive=mode=split --function=main_backward --input='[1, 2]' --input='[1, 10]' \
// RUN:   | grep -Fx '[ 0. 40.]'
// RUN: tensor-run %s --derive=mode=split --function=main_backward --derive=mode=vmap \
// RUN:   --input='[[1, 2]]' --input='[[1, 10]]' | grep -Fx '[[ 0. 40.]]'
// RUN: not tensor-run %s --derive=mode=split --function=main_backward --input='[1, 2]' --input='[1]' 2>&1 \
// RUN:   | grep 'a cotangent must have the shape of its result'
// RUN: tensor-run %s --derive=mode=split --check-gradients --input='[1, 2]' | grep '2 of 2 entries checked, 2 agree'

// Backward recomputes the insertion, which upstream would do in the residual's own buffer.
// RUN: tensor-opt %s --tad-derive=mode=split --tad-to-linalg \
// RUN:   | mlir-opt --one-shot-bufferize=bufferize-function-boundaries | FileCheck %s --check-prefix=STOCK
// STOCK: func.func @main_backward(%[[RESIDUAL:[^:]*]]:
// STOCK: memref.copy %[[RESIDUAL]], %[[COPY:[^ ]*]] :
// STOCK: memref.store %{{.*}}, %[[COPY]][

func.func private @taken_backward()

func.func @main(%x: tensor<?xf64>) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %three = arith.constant 3.0 : f64
  %patched = tensor.insert %three into %x[%c0] : tensor<?xf64>
  %y = arith.mulf %patched, %patched : tensor<?xf64>
  return %y : tensor<?xf64>
}
