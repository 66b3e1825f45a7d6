// The sequence of `--tad-cpu-fuse`. Each function needs one step, at its place.
// RUN: tensor-opt %s --linalg-generalize-named-ops --tad-cpu-fuse | FileCheck %s

// The steps are passes, so they show in dumps.
// RUN: tensor-opt /dev/null --tad-cpu-fuse --mlir-print-ir-after-all 2>&1 | FileCheck %s --check-prefix=DUMP
// DUMP: IR Dump After {{.*}}tad-cpu-bubble-up-slices
// DUMP: IR Dump After {{.*}}tad-cpu-fuse-generics
// DUMP: IR Dump After {{.*}}tad-cpu-hoist-insert-slices

// CHECK-LABEL: func @bubble_up_slices
// CHECK:       linalg.generic {{.*}} outs(%{{.*}} : tensor<20xf32>)
func.func @bubble_up_slices(%x: tensor<100xf32>) -> tensor<20xf32> {
  %e = linalg.exp ins(%x : tensor<100xf32>) outs(%x : tensor<100xf32>) -> tensor<100xf32>
  %s = tensor.extract_slice %e[10] [20] [1] : tensor<100xf32> to tensor<20xf32>
  return %s : tensor<20xf32>
}

// CHECK-LABEL: func @rematerialize
// CHECK-NEXT:  linalg.generic {{.*}} ins(%arg0, %arg1 :
// CHECK-NOT:   linalg.generic
func.func @rematerialize(%a: tensor<8x8xf32>, %b: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %t = linalg.transpose ins(%a : tensor<8x8xf32>) outs(%c : tensor<8x8xf32>) permutation = [1, 0]
  %p = linalg.matmul ins(%t, %b : tensor<8x8xf32>, tensor<8x8xf32>) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %p : tensor<8x8xf32>
}

// Left in the loop, the exponential would fuse with the product.
// CHECK-LABEL: func @hoist_invariants
// CHECK:       math.exp
// CHECK:       scf.for
func.func @hoist_invariants(%x: tensor<8xf32>, %from: index, %to: index, %step: index) -> tensor<8xf32> {
  %r = scf.for %i = %from to %to step %step iter_args(%t = %x) -> tensor<8xf32> {
    %e = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
    %next = linalg.mul ins(%t, %e : tensor<8xf32>, tensor<8xf32>) outs(%t : tensor<8xf32>) -> tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// Inlined into the second, the first transpose is dead, and must not count as a user of the product.
// CHECK-LABEL: func @first_clean_up
// CHECK:       linalg.generic {{.*}} ins(%arg0, %arg0 :
// CHECK-NOT:   linalg.generic
func.func @first_clean_up(%a: tensor<4x4x4xf32>) -> tensor<4x4x4xf32> {
  %zeros = arith.constant dense<0.0> : tensor<4x4x4xf32>
  %p = linalg.batch_matmul ins(%a, %a : tensor<4x4x4xf32>, tensor<4x4x4xf32>) outs(%zeros : tensor<4x4x4xf32>) -> tensor<4x4x4xf32>
  %t = linalg.transpose ins(%p : tensor<4x4x4xf32>) outs(%a : tensor<4x4x4xf32>) permutation = [1, 0, 2]
  %u = linalg.transpose ins(%t : tensor<4x4x4xf32>) outs(%a : tensor<4x4x4xf32>) permutation = [0, 2, 1]
  return %u : tensor<4x4x4xf32>
}

// CHECK-LABEL: func @fold_transposes
// CHECK:       linalg.generic {{.*}} ins(%arg0, %arg0 :
// CHECK-NOT:   linalg.generic
func.func @fold_transposes(%a: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %zeros = arith.constant dense<0.0> : tensor<8x8xf32>
  %p = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
  %t = linalg.transpose ins(%p : tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) permutation = [1, 0]
  return %t : tensor<8x8xf32>
}

// CHECK-LABEL: func @fuse_stencils
// CHECK-NOT:   tensor.insert_slice
func.func @fuse_stencils(%p: tensor<998xf32>, %init: tensor<1000xf32>) -> tensor<1000xf32> {
  %a = tensor.insert_slice %p into %init[0] [998] [1] : tensor<998xf32> into tensor<1000xf32>
  %b = tensor.insert_slice %p into %a[2] [998] [1] : tensor<998xf32> into tensor<1000xf32>
  return %b : tensor<1000xf32>
}

// The two reductions read their input once.
// CHECK-LABEL: func @split_accumulators
// CHECK:       :2 = linalg.generic {{.*}} ins(%arg0 :
func.func @split_accumulators(%x: tensor<1024x32xf32>, %init: tensor<32xf32>) -> tensor<32xf32> {
  %a = linalg.reduce { arith.maximumf } ins(%x : tensor<1024x32xf32>) outs(%init : tensor<32xf32>) dimensions = [0]
  %b = linalg.reduce { arith.addf } ins(%x : tensor<1024x32xf32>) outs(%a : tensor<32xf32>) dimensions = [0]
  return %b : tensor<32xf32>
}

// CHECK-LABEL: func @sink_small_ops
// CHECK:       :2 = linalg.generic {{.*}} ins(%arg0 :
func.func @sink_small_ops(%x: tensor<64x256xf32>, %a: tensor<64xf32>, %b: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<64x256xf32>) outs(%a : tensor<64xf32>) dimensions = [1]
  %root = linalg.sqrt ins(%sum : tensor<64xf32>) outs(%sum : tensor<64xf32>) -> tensor<64xf32>
  %max = linalg.reduce { arith.maximumf } ins(%x : tensor<64x256xf32>) outs(%b : tensor<64xf32>) dimensions = [1]
  return %root, %max : tensor<64xf32>, tensor<64xf32>
}

// CHECK-LABEL: func @sink_insert_slices
// CHECK:       math.exp
// CHECK-NEXT:  math.tanh
func.func @sink_insert_slices(%x: tensor<8xf32>, %tape: tensor<64xf32>) -> (tensor<8xf32>, tensor<64xf32>) {
  %e = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %written = tensor.insert_slice %e into %tape[0] [8] [1] : tensor<8xf32> into tensor<64xf32>
  %t = linalg.tanh ins(%e : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  return %t, %written : tensor<8xf32>, tensor<64xf32>
}

// CHECK-LABEL: func @fuse_generics
// CHECK:       math.exp
// CHECK-NEXT:  math.tanh
func.func @fuse_generics(%x: tensor<8xf32>) -> tensor<8xf32> {
  %e = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %t = linalg.tanh ins(%e : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  return %t : tensor<8xf32>
}

// Split from their accumulators, the two products are equal. As values that a loop
// carries, they could not be merged.
// CHECK-LABEL: func @second_clean_up
// CHECK:       scf.for
// CHECK:         arith.mulf
// CHECK-NOT:     arith.mulf
// CHECK:         scf.yield
func.func @second_clean_up(%x: tensor<64x4096xf32>, %y: tensor<4096x64xf32>, %w: tensor<64x64xf32>) -> (tensor<64x64xf32>, tensor<64x64xf32>) {
  %a = linalg.exp ins(%w : tensor<64x64xf32>) outs(%w : tensor<64x64xf32>) -> tensor<64x64xf32>
  %b = linalg.log ins(%w : tensor<64x64xf32>) outs(%w : tensor<64x64xf32>) -> tensor<64x64xf32>
  %h = linalg.tanh ins(%y : tensor<4096x64xf32>) outs(%y : tensor<4096x64xf32>) -> tensor<4096x64xf32>
  %p = linalg.matmul ins(%x, %h : tensor<64x4096xf32>, tensor<4096x64xf32>) outs(%a : tensor<64x64xf32>) -> tensor<64x64xf32>
  %q = linalg.matmul ins(%x, %h : tensor<64x4096xf32>, tensor<4096x64xf32>) outs(%b : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %p, %q : tensor<64x64xf32>, tensor<64x64xf32>
}

// CHECK-LABEL: func @tile_and_fuse
// CHECK:       scf.for
// CHECK:         arith.mulf
// CHECK:         math.tanh
// CHECK:         scf.yield
func.func @tile_and_fuse(%x: tensor<4096x64xf32>, %w: tensor<64x64xf32>) -> tensor<4096x64xf32> {
  %h = linalg.matmul ins(%x, %w : tensor<4096x64xf32>, tensor<64x64xf32>) outs(%x : tensor<4096x64xf32>) -> tensor<4096x64xf32>
  %y = linalg.tanh ins(%h : tensor<4096x64xf32>) outs(%x : tensor<4096x64xf32>) -> tensor<4096x64xf32>
  return %y : tensor<4096x64xf32>
}

// Rematerialization folds the transpose into the product, and tiling then puts that in a loop.
// CHECK-LABEL: func @hoist_transposes
// CHECK:       %[[T:.*]] = linalg.generic {{.*}} ins(%arg1 : tensor<64x64xf32>)
// CHECK:       scf.for
// CHECK:         linalg.generic {{.*}} ins(%{{.*}}, %[[T]] :
func.func @hoist_transposes(%x: tensor<4096x64xf32>, %w: tensor<64x64xf32>) -> tensor<4096x64xf32> {
  %t = linalg.transpose ins(%w : tensor<64x64xf32>) outs(%w : tensor<64x64xf32>) permutation = [1, 0]
  %h = linalg.matmul ins(%x, %t : tensor<4096x64xf32>, tensor<64x64xf32>) outs(%x : tensor<4096x64xf32>) -> tensor<4096x64xf32>
  %y = linalg.tanh ins(%h : tensor<4096x64xf32>) outs(%x : tensor<4096x64xf32>) -> tensor<4096x64xf32>
  return %y : tensor<4096x64xf32>
}

// Two products share one transpose of their weights.
// CHECK-LABEL: func @third_clean_up
// CHECK:       linalg.generic {{.*}} ins(%arg1 : tensor<64x64xf32>)
// CHECK-NOT:   linalg.generic
// CHECK:       scf.for
func.func @third_clean_up(%x: tensor<4096x64xf32>, %w: tensor<64x64xf32>) -> tensor<4096x64xf32> {
  %t = linalg.transpose ins(%w : tensor<64x64xf32>) outs(%w : tensor<64x64xf32>) permutation = [1, 0]
  %h = linalg.matmul ins(%x, %t : tensor<4096x64xf32>, tensor<64x64xf32>) outs(%x : tensor<4096x64xf32>) -> tensor<4096x64xf32>
  %y = linalg.matmul ins(%h, %t : tensor<4096x64xf32>, tensor<64x64xf32>) outs(%x : tensor<4096x64xf32>) -> tensor<4096x64xf32>
  return %y : tensor<4096x64xf32>
}

// The insertion sinks below the product, and comes back up.
// CHECK-LABEL: func @hoist_insert_slices
// CHECK:       math.exp
// CHECK:       tensor.insert_slice
// CHECK:       arith.mulf
func.func @hoist_insert_slices(%x: tensor<8x8xf32>, %tape: tensor<64x8xf32>) -> (tensor<8x8xf32>, tensor<64x8xf32>) {
  %e = linalg.exp ins(%x : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) -> tensor<8x8xf32>
  %written = tensor.insert_slice %e into %tape[0, 0] [8, 8] [1, 1] : tensor<8x8xf32> into tensor<64x8xf32>
  %p = linalg.matmul ins(%e, %e : tensor<8x8xf32>, tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %p, %written : tensor<8x8xf32>, tensor<64x8xf32>
}
