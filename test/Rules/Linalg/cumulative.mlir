// JAX writes cumulative sums and products as windows as long as their operand.
// Their derivatives are passes over slices, with no loop and no long window.

// RUN: tensor-opt %s --tad-derive=mode=grad | FileCheck %s
// CHECK-LABEL: func.func @main_grad
//   CHECK-NOT:   scf.for
//   CHECK-NOT:   "reduction"
//       CHECK:   return

// RUN: tensor-run %s --check-gradients --input=50xf64=1.01
// Element k is in 50 - k products.
// RUN: tensor-run %s --derive=mode=grad --input=50xf64=1 | FileCheck %s --check-prefix=ONES
// ONES: [50. 49. 48. 47.
// ONES: 3. 2. 1.]
func.func @main(%x: tensor<50xf64>) -> tensor<f64> {
  %one = arith.constant 1.0 : f64
  %padded = tensor.pad %x low[49] high[0] {
  ^bb0(%i: index):
    tensor.yield %one : f64
  } : tensor<50xf64> to tensor<99xf64>
  %window = tensor.empty() : tensor<50xf64>
  %ones = arith.constant dense<1.0> : tensor<50xf64>
  %products = linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i + k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%padded, %window : tensor<99xf64>, tensor<50xf64>) outs(%ones : tensor<50xf64>) {
  ^bb0(%factor: f64, %unused: f64, %old: f64):
    %new = arith.mulf %old, %factor : f64
    linalg.yield %new : f64
  } -> tensor<50xf64>
  %zero = arith.constant dense<0.0> : tensor<f64>
  %sum = linalg.reduce {arith.addf} ins(%products : tensor<50xf64>) outs(%zero : tensor<f64>) dimensions = [0]
  return %sum : tensor<f64>
}
