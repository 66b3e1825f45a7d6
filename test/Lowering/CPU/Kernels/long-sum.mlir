// Added one by one in f32, these terms would come to 1087937.
// RUN: tensor-run %s --input=10000000xf32=0.1 --threads=1 | FileCheck %s
// CHECK: {{^(9999[0-9][0-9]|10000[0-9][0-9])\.|^1(\.0000[0-9]*)?e\+06}}
func.func @main(%x: tensor<?xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce {arith.addf} ins(%x : tensor<?xf32>) outs(%zero : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}
