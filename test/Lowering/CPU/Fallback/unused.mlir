// Tensors that are only declared need lowering too. An exporter may declare a
// seed in a model that draws no random number.
// RUN: tensor-opt %s --split-input-file --tad-to-loops 2>&1 | FileCheck %s --implicit-check-not=remark

// CHECK: memref.global {{.*}}@global_seed
// CHECK: call @tad.kernel.map_
ml_program.global private mutable @global_seed(dense<0> : tensor<i64>) : tensor<i64>
func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
  %y = arith.addf %x, %x : tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

// CHECK: func.func private @allocates() -> memref<4xf32>
func.func private @allocates() -> tensor<4xf32>
