// RUN: tensor-opt %s --linalg-generalize-named-ops --tad-cpu-sink-insert-slices=explain --mlir-print-local-scope 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY <%t

// CHECK-LABEL: func @chain
// CHECK:       math.exp
// CHECK:       math.tanh
// CHECK:       %[[FIRST:.*]] = tensor.insert_slice %{{.*}} into %arg1[0]
// CHECK-NEXT:  tensor.insert_slice %{{.*}} into %[[FIRST]][8]
// CHECK-NEXT:  return
// WHY-COUNT-2: remark: moved down to its first user
// WHY-NOT: remark
func.func @chain(%x: tensor<8xf32>, %tape: tensor<64xf32>) -> (tensor<8xf32>, tensor<64xf32>) {
  %e = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %first = tensor.insert_slice %e into %tape[0] [8] [1] : tensor<8xf32> into tensor<64xf32>
  %second = tensor.insert_slice %x into %first[8] [8] [1] : tensor<8xf32> into tensor<64xf32>
  %t = linalg.tanh ins(%e : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  return %t, %second : tensor<8xf32>, tensor<64xf32>
}

// It stays above an op that uses it in a region, and does not enter that.
// CHECK-LABEL: func @nested_user
// CHECK-NEXT:  tensor.insert_slice
// CHECK-NEXT:  scf.if
func.func @nested_user(%x: tensor<8xf32>, %tape: tensor<64xf32>, %flag: i1) -> tensor<64xf32> {
  %written = tensor.insert_slice %x into %tape[0] [8] [1] : tensor<8xf32> into tensor<64xf32>
  %r = scf.if %flag -> tensor<64xf32> {
    %e = math.exp %written : tensor<64xf32>
    scf.yield %e : tensor<64xf32>
  } else {
    scf.yield %tape : tensor<64xf32>
  }
  return %r : tensor<64xf32>
}
