// Other compilers tile a map wrongly if it runs backwards.
// RUN: tensor-opt %s --tad-to-linalg | FileCheck %s
// RUN: tensor-opt %s --tad-to-linalg | tensor-run - --input=[1,2,3] | grep -xF '[3. 2. 1.]'

// CHECK-LABEL: func @reverse(
// CHECK: linalg.generic
// CHECK-NOT: ins(
// CHECK: tensor.extract
func.func @reverse(%x: tensor<3xf64>) -> tensor<3xf64> {
  %empty = tensor.empty() : tensor<3xf64>
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (2 - i)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]}
      ins(%x : tensor<3xf64>) outs(%empty : tensor<3xf64>) {
  ^bb0(%element: f64, %unused: f64):
    linalg.yield %element : f64
  } -> tensor<3xf64>
  return %y : tensor<3xf64>
}
