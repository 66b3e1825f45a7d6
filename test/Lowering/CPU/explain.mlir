// The option reaches the passes from each pipeline and from tensor-run.
// RUN: tensor-opt %s --tad-to-loops=explain -o %t.explained 2>&1 | FileCheck %s
// RUN: tensor-opt %s --tad-to-llvm=explain -o /dev/null 2>&1 | FileCheck %s
// RUN: tensor-run %s --explain --threads=1 --input=4096x64xf32=1 --input=64x64xf32=0 --output= 2>&1 | FileCheck %s

// Without it nothing is said, and the code is the same.
// RUN: tensor-opt %s --tad-to-loops -o %t.silent 2>&1 | count 0
// RUN: diff %t.explained %t.silent

// RUN: not tensor-run %s --explain -O0 2>&1 | FileCheck %s --check-prefix=REFERENCE
// REFERENCE: error: --explain cannot be combined with -O0

func.func @main(%x: tensor<4096x64xf32>, %w: tensor<64x64xf32>) -> tensor<4096x64xf32> {
  %zeros = arith.constant dense<0.0> : tensor<4096x64xf32>
  // CHECK: explain.mlir:[[#@LINE+1]]:{{[0-9]+}}: remark: tiled along d0 by 1024 of 4096: 2 ops have a working set of 2.0 MiB
  %h = linalg.matmul ins(%x, %w : tensor<4096x64xf32>, tensor<64x64xf32>)
                     outs(%zeros : tensor<4096x64xf32>) -> tensor<4096x64xf32>
  %y = math.tanh %h : tensor<4096x64xf32>
  return %y : tensor<4096x64xf32>
}
