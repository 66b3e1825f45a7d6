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

// CHECK-LABEL: func.func @unsigned
//  CHECK-NEXT:   %[[BITS:.*]] = builtin.unrealized_conversion_cast %arg0 : tensor<3x2xui32> to tensor<3x2xi32>
//  CHECK-NEXT:   return %[[BITS]]
func.func @unsigned(%keys: tensor<3x2xui32>) -> tensor<3x2xi32> {
  %key = tad.batch %keys axis 0 level 1 : tensor<3x2xui32> -> tensor<2xui32>
  %bits = builtin.unrealized_conversion_cast %key : tensor<2xui32> to tensor<2xi32>
  %all = tad.unbatch %bits axis 0 level 1 : tensor<2xi32> -> tensor<3x2xi32>
  return %all : tensor<3x2xi32>
}
