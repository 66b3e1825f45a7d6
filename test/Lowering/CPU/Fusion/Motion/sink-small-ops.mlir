// RUN: tensor-opt %s --linalg-generalize-named-ops --tad-cpu-sink-small-ops=explain --mlir-print-local-scope 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY <%t

// Both small ops move, and keep their order.
// CHECK-LABEL: func @after_reduction
// CHECK:       arith.addf
// CHECK:       arith.maximumf
// CHECK:       math.sqrt
// CHECK:       math.exp
// WHY-COUNT-2: remark: moved down to its first user: it works on 256 B, after a reduction of 64.0 KiB
// WHY-NOT: remark
func.func @after_reduction(%x: tensor<64x256xf32>, %init: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<64x256xf32>) outs(%init : tensor<64xf32>) dimensions = [1]
  %root = linalg.sqrt ins(%sum : tensor<64xf32>) outs(%init : tensor<64xf32>) -> tensor<64xf32>
  %e = linalg.exp ins(%root : tensor<64xf32>) outs(%init : tensor<64xf32>) -> tensor<64xf32>
  %max = linalg.reduce { arith.maximumf } ins(%x : tensor<64x256xf32>) outs(%init : tensor<64xf32>) dimensions = [1]
  return %e, %max : tensor<64xf32>, tensor<64xf32>
}

// CHECK-LABEL: func @short_reduction
// CHECK:       arith.addf
// CHECK:       math.sqrt
// CHECK:       arith.maximumf
func.func @short_reduction(%x: tensor<64x8xf32>, %init: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<64x8xf32>) outs(%init : tensor<64xf32>) dimensions = [1]
  %root = linalg.sqrt ins(%sum : tensor<64xf32>) outs(%init : tensor<64xf32>) -> tensor<64xf32>
  %max = linalg.reduce { arith.maximumf } ins(%x : tensor<64x8xf32>) outs(%init : tensor<64xf32>) dimensions = [1]
  return %root, %max : tensor<64xf32>, tensor<64xf32>
}

func.func private @print(tensor<64xf32>)

// CHECK-LABEL: func @effect
// CHECK:       arith.addf
// CHECK:       call @print
// CHECK:       arith.maximumf
func.func @effect(%x: tensor<64x256xf32>, %init: tensor<64xf32>) -> tensor<64xf32> {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<64x256xf32>) outs(%init : tensor<64xf32>) dimensions = [1]
  call @print(%sum) : (tensor<64xf32>) -> ()
  %max = linalg.reduce { arith.maximumf } ins(%x : tensor<64x256xf32>) outs(%init : tensor<64xf32>) dimensions = [1]
  return %max : tensor<64xf32>
}
