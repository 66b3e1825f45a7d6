// RUN: tensor-opt %s --linalg-generalize-named-ops --tad-cpu-split-accumulators=explain --mlir-print-local-scope 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY <%t

// CHECK-LABEL: func @split
// CHECK:       %[[FIRST:.*]] = linalg.generic {{.*}} outs(%arg2 :
// CHECK:       %[[ZERO:.*]] = arith.constant -0.0
// CHECK:       %[[ZEROS:.*]] = tensor.splat %[[ZERO]] : tensor<64xf32>
// CHECK:       %[[SECOND:.*]] = linalg.generic {{.*}} ins(%arg1 : {{.*}}) outs(%[[ZEROS]] :
// CHECK:       %[[SUM:.*]] = linalg.generic {{.*}} ins(%[[FIRST]], %[[SECOND]] :
// CHECK:         arith.addf
// CHECK:       return %[[SUM]]
// WHY: remark: accumulator split: the sum reads 256.0 KiB (threshold 64.0 KiB) into 256 B
func.func @split(%x: tensor<1024x64xf32>, %y: tensor<1024x64xf32>, %init: tensor<64xf32>) -> tensor<64xf32> {
  %a = linalg.reduce { arith.addf } ins(%x : tensor<1024x64xf32>) outs(%init : tensor<64xf32>) dimensions = [0]
  %b = linalg.reduce { arith.addf } ins(%y : tensor<1024x64xf32>) outs(%a : tensor<64xf32>) dimensions = [0]
  return %b : tensor<64xf32>
}

// CHECK-LABEL: func @short
// CHECK:       %[[FIRST:.*]] = linalg.generic
// CHECK:       linalg.generic {{.*}} outs(%[[FIRST]] :
// WHY: remark: accumulator not split: the sum reads 8.0 KiB (threshold 64.0 KiB) into 256 B
func.func @short(%x: tensor<32x64xf32>, %init: tensor<64xf32>) -> tensor<64xf32> {
  %a = linalg.reduce { arith.addf } ins(%x : tensor<32x64xf32>) outs(%init : tensor<64xf32>) dimensions = [0]
  %b = linalg.reduce { arith.addf } ins(%x : tensor<32x64xf32>) outs(%a : tensor<64xf32>) dimensions = [0]
  return %b : tensor<64xf32>
}

// CHECK-LABEL: func @no_sum
// CHECK:       %[[FIRST:.*]] = linalg.generic
// CHECK:       linalg.generic {{.*}} outs(%[[FIRST]] :
func.func @no_sum(%x: tensor<1024x64xf32>, %init: tensor<64xf32>) -> tensor<64xf32> {
  %a = linalg.reduce { arith.addf } ins(%x : tensor<1024x64xf32>) outs(%init : tensor<64xf32>) dimensions = [0]
  %b = linalg.reduce { arith.mulf } ins(%x : tensor<1024x64xf32>) outs(%a : tensor<64xf32>) dimensions = [0]
  return %b : tensor<64xf32>
}
