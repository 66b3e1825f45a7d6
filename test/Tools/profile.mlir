// The profile names each kernel, and the lines that it was made from.
// RUN: tensor-run %s --input=64xf32=1 --profile 2>&1 | FileCheck %s

func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
  // CHECK: map_64xf32{{.*}}profile.mlir:[[#@LINE+1]]
  %y = math.exp %x : tensor<64xf32>
  return %y : tensor<64xf32>
}
