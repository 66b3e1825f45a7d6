// RUN: tensor-opt %s --split-input-file --tad-to-loops | FileCheck %s

// A chain with several users, a broadcast and a reduction are one pass over memory.
// CHECK-LABEL: func.func @chain
//       CHECK:   call @tad.kernel.reduce_40x30xf32
//   CHECK-NOT:   call @tad.kernel
//       CHECK:   return
func.func @chain(%x: tensor<40x30xf32>, %bias: tensor<30xf32>, %sums: tensor<40xf32> {tad.donated})
    -> tensor<40xf32> {
  %empty = tensor.empty() : tensor<40x30xf32>
  %rows = linalg.broadcast ins(%bias : tensor<30xf32>) outs(%empty : tensor<40x30xf32>) dimensions = [0]
  %shifted = arith.addf %x, %rows : tensor<40x30xf32>
  %sine = math.sin %shifted : tensor<40x30xf32>
  %product = arith.mulf %shifted, %sine : tensor<40x30xf32>
  %result = linalg.reduce {arith.addf} ins(%product : tensor<40x30xf32>) outs(%sums : tensor<40xf32>)
                          dimensions = [1]
  return %result : tensor<40xf32>
}

// -----

// A negation and the transposes around a product get no buffers.
// CHECK-LABEL: func.func @views
//   CHECK-NOT:   call @tad.kernel.{{copy|map}}
//       CHECK:   call @tad.kernel.contract
//   CHECK-NOT:   call @tad.kernel
//       CHECK:   return
func.func @views(%a: tensor<20x30xf32>, %b: tensor<20x40xf32>) -> tensor<40x30xf32> {
  %turned = tensor.empty() : tensor<30x20xf32>
  %at = linalg.transpose ins(%a : tensor<20x30xf32>) outs(%turned : tensor<30x20xf32>) permutation = [1, 0]
  %negated = arith.negf %b : tensor<20x40xf32>
  %zeros = arith.constant dense<0.0> : tensor<30x40xf32>
  %c = linalg.matmul ins(%at, %negated : tensor<30x20xf32>, tensor<20x40xf32>)
                     outs(%zeros : tensor<30x40xf32>) -> tensor<30x40xf32>
  %empty = tensor.empty() : tensor<40x30xf32>
  %ct = linalg.transpose ins(%c : tensor<30x40xf32>) outs(%empty : tensor<40x30xf32>) permutation = [1, 0]
  return %ct : tensor<40x30xf32>
}

// -----

// Equal kernels are compiled once.
// CHECK-LABEL: func.func @twice
//       CHECK:   call @[[KERNEL:tad.kernel.contract[^(]*]](
//       CHECK:   call @[[KERNEL]](
func.func @twice(%x: tensor<32x32xf32>, %w: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %zeros = arith.constant dense<0.0> : tensor<32x32xf32>
  %y = linalg.matmul ins(%x, %w : tensor<32x32xf32>, tensor<32x32xf32>)
                     outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>
  %z = linalg.matmul ins(%y, %w : tensor<32x32xf32>, tensor<32x32xf32>)
                     outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %z : tensor<32x32xf32>
}
