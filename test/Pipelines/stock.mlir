// After --tad-to-linalg, upstream's tools alone take a derivative to the LLVM dialect.

// RUN: tensor-opt %s --tad-derive=mode=hessian --tad-to-linalg \
// RUN:   | mlir-opt --convert-elementwise-to-linalg --convert-tensor-to-linalg \
// RUN:     --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" \
// RUN:     --convert-bufferization-to-memref --convert-linalg-to-loops --expand-strided-metadata \
// RUN:     --lower-affine --convert-scf-to-cf --arith-expand --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | mlir-translate --mlir-to-llvmir | FileCheck %s

// CHECK: define {{.*}} @main_hessian
func.func @main(%table: tensor<4x2xf64>, %ids: tensor<3xi32>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tad.embedding %table[%ids] : tensor<4x2xf64>, tensor<3xi32> -> tensor<3x2xf64>
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%x = %rows) -> tensor<3x2xf64> {
    %next = linalg.softmax dimension(1) ins(%x : tensor<3x2xf64>) outs(%x : tensor<3x2xf64>) -> tensor<3x2xf64>
    scf.yield %next : tensor<3x2xf64>
  } {tad.checkpoint}
  %y = tensor.extract %last[%c0, %c1] : tensor<3x2xf64>
  return %y : f64
}
