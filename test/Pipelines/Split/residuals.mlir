// What forward hands to backward, and which ops each of the two gets.

// RUN: tensor-opt %s --split-input-file --tad-derive=mode=split | FileCheck %s

// CHECK-LABEL: func @linear_forward(%{{.*}}: f64) -> f64
// CHECK-LABEL: func @linear_backward(%{{[^,]*}}: f64) -> f64
func.func @linear(%x: f64) -> f64 {
  %y = arith.addf %x, %x : f64
  return %y : f64
}

// -----

// Three slopes are recomputed from one argument.
// CHECK-LABEL: func @chain_forward(
// CHECK-SAME:    %[[X:.*]]: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>)
// CHECK-NOT:     math.cos
// CHECK:         return %{{.*}}, %[[X]] :
// CHECK-LABEL: func @chain_backward(
// CHECK-SAME:    tensor<8xf32> {bufferization.writable = false}, %{{.*}}: tensor<8xf32>) -> tensor<8xf32>
// CHECK-COUNT-3: math.cos
func.func @chain(%x: tensor<8xf32> {tad.donated}) -> tensor<8xf32> {
  %a = math.sin %x : tensor<8xf32>
  %b = math.sin %a : tensor<8xf32>
  %c = math.sin %b : tensor<8xf32>
  return %c : tensor<8xf32>
}

// -----

// A product is not recomputed. Constants and zeros are not stored, and a mask is stored as one.
// CHECK-LABEL: func @layer_forward({{.*}}) -> (tensor<2x2xf32>, tensor<2x2xi1>)
// CHECK-LABEL: func @layer_backward(
// CHECK:         arith.constant dense<{{\[\[}}1.
// CHECK:         linalg.fill
// CHECK:         linalg.matmul
// CHECK-NOT:     linalg.matmul
func.func @layer(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %zeros = arith.constant dense<0.0> : tensor<2x2xf32>
  %h = linalg.matmul ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
  %positive = arith.cmpf ogt, %h, %zeros : tensor<2x2xf32>
  %y = arith.select %positive, %h, %zeros : tensor<2x2xi1>, tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// -----

// A mask of constants is made again, though it is far smaller than what it is made from.
// CHECK-LABEL: func @masked_forward({{.*}}) -> tensor<4xf64> {
func.func @masked(%x: tensor<4xf64>) -> tensor<4xf64> {
  %limit = arith.constant dense<5> : tensor<4xi64>
  %zeros = arith.constant dense<0.0> : tensor<4xf64>
  %positions = tensor.generate {
  ^bb0(%i: index):
    %position = arith.index_cast %i : index to i64
    tensor.yield %position : i64
  } : tensor<4xi64>
  %squares = arith.muli %positions, %positions : tensor<4xi64>
  %sums = arith.addi %squares, %positions : tensor<4xi64>
  %keeps = arith.cmpi slt, %sums, %limit : tensor<4xi64>
  %y = arith.select %keeps, %x, %zeros : tensor<4xi1>, tensor<4xf64>
  return %y : tensor<4xf64>
}

// -----

// No tensor is kept for its shape.
// CHECK-LABEL: func @sum_forward({{.*}}) -> (tensor<f64>, index, index)
func.func @sum(%x: tensor<?x?xf64>) -> tensor<f64> {
  %zero = arith.constant dense<0.0> : tensor<f64>
  %sum = linalg.reduce {arith.addf} ins(%x : tensor<?x?xf64>) outs(%zero : tensor<f64>) dimensions = [0, 1]
  return %sum : tensor<f64>
}

// -----

// Nor is a size, if a residual has it.
// CHECK-LABEL: func @exp_forward({{.*}}) -> (tensor<?xf64>, tensor<?xf64>)
// CHECK-LABEL: func @exp_backward(
// CHECK-NOT:     math.exp
// CHECK:         cf.assert {{.*}} "a cotangent must have the shape of its result"
// CHECK-NOT:     math.exp
func.func @exp(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = math.exp %x : tensor<?xf64>
  return %y : tensor<?xf64>
}

// -----

// The rows that were looked up are stored, and not their table.
// CHECK-LABEL: func @lookup_forward(
// CHECK-NOT:     return {{.*}}%arg0
// CHECK-LABEL: func @lookup_backward(
func.func @lookup(%table: tensor<?x4xf64>, %ids: tensor<?x?xi64>) -> tensor<?x?x4xf64> {
  %rows = tad.embedding %table[%ids] : tensor<?x4xf64>, tensor<?x?xi64> -> tensor<?x?x4xf64>
  %y = math.sin %rows : tensor<?x?x4xf64>
  return %y : tensor<?x?x4xf64>
}

// -----

// Storing the product would take less memory, but the checkpoint asks for it to be recomputed.
// CHECK-LABEL: func @checkpoint_forward({{.*}}) -> (tensor<f64>, tensor<64xf64>)
// CHECK-LABEL: func @checkpoint_backward(
// CHECK:         linalg.dot
func.func @checkpoint(%x: tensor<64xf64>) -> tensor<f64> {
  %y = tad.checkpoint -> tensor<f64> {
    %zero = arith.constant dense<0.0> : tensor<f64>
    %dot = linalg.dot ins(%x, %x : tensor<64xf64>, tensor<64xf64>) outs(%zero : tensor<f64>) -> tensor<f64>
    %sin = math.sin %dot : tensor<f64>
    tad.yield %sin : tensor<f64>
  }
  return %y : tensor<f64>
}

// -----

// An effect happens once, on its own side, and what was read from memory is not read again.
// CHECK-LABEL: func @effects_forward({{.*}}) -> (f64, f64)
// CHECK:         memref.load
// CHECK-NOT:     "in the rule"
// CHECK:         vector.print str "in the function"
// CHECK-NOT:     vector.print
// CHECK-LABEL: func @effects_backward(
// CHECK-NOT:     {{memref|"in the function"}}
// CHECK:         vector.print str "in the rule"
// CHECK-NOT:     {{memref|vector.print}}
func.func private @same(%x: f64) -> f64 {
  return %x : f64
}
func.func private @noisy(%seed: f64) -> f64 {
  vector.print str "in the rule"
  return %seed : f64
}
func.func @effects(%x: f64, %scale: memref<f64>) -> f64 {
  %s = memref.load %scale[] : memref<f64>
  %same = tad.custom_call @same(%x) forward @same backward @noisy : (f64) -> f64
  %y = arith.mulf %same, %s : f64
  vector.print str "in the function"
  return %y : f64
}

// -----

// A transposed weight is kept as the argument that it is, and not as a copy.
// CHECK-LABEL: func @layer_forward(
// CHECK-SAME:    %[[W:[^:]*]]: tensor<32x16xf32>)
// CHECK:         return {{.*}}, %[[W]] :
// CHECK-NOT:     tensor<16x32xf32>
// CHECK-LABEL: func @layer_backward(
func.func @layer(%x: tensor<4x16xf32>, %w: tensor<32x16xf32>) -> tensor<4x32xf32> {
  %empty = tensor.empty() : tensor<16x32xf32>
  %transposed = linalg.transpose ins(%w : tensor<32x16xf32>) outs(%empty : tensor<16x32xf32>) permutation = [1, 0]
  %zeros = arith.constant dense<0.0> : tensor<4x32xf32>
  %y = linalg.matmul ins(%x, %transposed : tensor<4x16xf32>, tensor<16x32xf32>) outs(%zeros : tensor<4x32xf32>) -> tensor<4x32xf32>
  return %y : tensor<4x32xf32>
}
