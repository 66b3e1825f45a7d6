// RUN: tensor-opt %s --tad-vmap | FileCheck %s

// CHECK-LABEL: func.func @sines
//  CHECK-NEXT:   %[[SINES:.*]] = math.sin %arg0 : tensor<3xf64>
//  CHECK-NEXT:   return %[[SINES]]
func.func @sines(%xs: tensor<3xf64>) -> tensor<3xf64> {
  %x = tad.batch %xs axis 0 level 1 : tensor<3xf64> -> f64
  %y = math.sin %x : f64
  %ys = tad.unbatch %y axis 0 level 1 : f64 -> tensor<3xf64>
  return %ys : tensor<3xf64>
}
