// RUN: tensor-opt %s --linalg-generalize-named-ops --tad-cpu-hoist-insert-slices=explain --mlir-print-local-scope 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY <%t

// The offset goes above the producer, which needs it to write in place.
// CHECK-LABEL: func @to_producer
// CHECK-NEXT:  %[[J:.*]] = arith.addi
// CHECK-NEXT:  %[[E:.*]] = linalg.generic
// CHECK:         math.exp
// CHECK:       }
// CHECK-NEXT:  tensor.insert_slice %[[E]] into %arg1[%[[J]]]
// CHECK:         math.tanh
// WHY: remark: moved up towards its source
func.func @to_producer(%x: tensor<8xf32>, %tape: tensor<64xf32>, %i: index) -> (tensor<8xf32>, tensor<64xf32>) {
  %e = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %t = linalg.tanh ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %j = arith.addi %i, %i : index
  %written = tensor.insert_slice %e into %tape[%j] [8] [1] : tensor<8xf32> into tensor<64xf32>
  return %t, %written : tensor<8xf32>, tensor<64xf32>
}

// The destination is read through a view, and so cannot be updated before that.
// CHECK-LABEL: func @reader
// CHECK:       math.tanh
// CHECK:       tensor.insert_slice
func.func @reader(%x: tensor<8xf32>, %tape: tensor<64xf32>) -> (tensor<8xf32>, tensor<64xf32>) {
  %view = tensor.extract_slice %tape[0] [8] [1] : tensor<64xf32> to tensor<8xf32>
  %e = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %t = linalg.tanh ins(%view : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %written = tensor.insert_slice %e into %tape[4] [8] [1] : tensor<8xf32> into tensor<64xf32>
  return %t, %written : tensor<8xf32>, tensor<64xf32>
}

// CHECK-LABEL: func @checked
// CHECK:       cf.assert
// CHECK-NEXT:  tensor.insert_slice
func.func @checked(%x: tensor<8xf32>, %tape: tensor<64xf32>, %i: index, %ok: i1) -> tensor<64xf32> {
  %e = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  cf.assert %ok, "out of bounds"
  %written = tensor.insert_slice %e into %tape[%i] [8] [1] : tensor<8xf32> into tensor<64xf32>
  return %written : tensor<64xf32>
}

// The op that gives the offset captures a value, and so cannot move along.
// CHECK-LABEL: func @offset_from_region
// CHECK:       arith.muli
// CHECK-NEXT:  affine.if
// CHECK:       tensor.insert_slice
func.func @offset_from_region(%x: tensor<8xf32>, %tape: tensor<64xf32>, %i: index) -> tensor<64xf32> {
  %e = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %square = arith.muli %i, %i : index
  %j = affine.if affine_set<()[i] : (4 - i >= 0)>()[%i] -> index {
    affine.yield %square : index
  } else {
    affine.yield %i : index
  }
  %written = tensor.insert_slice %e into %tape[%j] [8] [1] : tensor<8xf32> into tensor<64xf32>
  return %written : tensor<64xf32>
}
