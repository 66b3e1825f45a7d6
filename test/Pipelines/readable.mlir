// A derivative reads like code that a person wrote. Each is matched line by line, so a zero that
// is added or an op that is dead fails the test.

// RUN: tensor-opt %s --tad-derive="function=layer mode=vjp wrt=1" --tad-derive="function=mix mode=jvp wrt=0" \
// RUN:   --tad-derive=function=located --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @layer_vjp
// CHECK-NEXT:  arith.constant
// CHECK-NEXT:  arith.constant
// CHECK-NEXT:  %[[Z:.*]] = linalg.matmul
// CHECK-NEXT:  %[[Y:.*]] = math.tanh %[[Z]]
// CHECK-NEXT:  %[[SQUARE:.*]] = arith.mulf %[[Y]], %[[Y]]
// CHECK-NEXT:  %[[SLOPE:.*]] = arith.subf %{{.*}}, %[[SQUARE]]
// CHECK-NEXT:  %[[DZ:.*]] = tad.chain_mul %arg3, %[[SLOPE]]
// CHECK-NEXT:  tensor.empty
// CHECK-NEXT:  linalg.fill
// CHECK-NEXT:  %[[DW:.*]] = linalg.matmul indexing_maps = {{.*}} ins(%arg0, %[[DZ]] :
// CHECK-NEXT:  return %[[Y]], %[[DW]]
func.func @layer(%x: tensor<4x3xf32>, %w: tensor<3x2xf32>, %b: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %z = linalg.matmul ins(%x, %w : tensor<4x3xf32>, tensor<3x2xf32>) outs(%b : tensor<4x2xf32>) -> tensor<4x2xf32>
  %y = math.tanh %z : tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// Nothing is spent on the tangent of %k, which is zero.
// CHECK-LABEL: func @mix_jvp
// CHECK-NEXT:  %[[E:.*]] = math.exp %arg1
// CHECK-NEXT:  arith.mulf %arg0, %[[E]]
// CHECK-NEXT:  %[[D:.*]] = tad.chain_mul %arg2, %[[E]]
// CHECK-NEXT:  %[[Y:.*]] = arith.addf
// CHECK-NEXT:  return %[[Y]], %[[D]]
func.func @mix(%x: tensor<8xf64>, %k: tensor<8xf64>) -> tensor<8xf64> {
  %e = math.exp %k : tensor<8xf64>
  %product = arith.mulf %x, %e : tensor<8xf64>
  %y = arith.addf %product, %k : tensor<8xf64>
  return %y : tensor<8xf64>
}

// Each op has the location of the one that it differentiates, and the value is not computed.
// CHECK-LABEL: func @located_grad
// CHECK-NEXT:  arith.constant 1.0
// CHECK-NEXT:  math.sin {{.*}} loc("model.py":1:1)
// CHECK-NEXT:  math.cos {{.*}} loc("model.py":1:1)
// CHECK-NEXT:  arith.divf {{.*}} loc("model.py":2:1)
// CHECK-NEXT:  tad.chain_mul {{.*}} loc("model.py":1:1)
// CHECK-NEXT:  return
func.func @located(%x: f64) -> f64 {
  %sine = math.sin %x : f64 loc("model.py":1:1)
  %y = math.log %sine : f64 loc("model.py":2:1)
  return %y : f64
}
