// Every op prints as it was written, also after the generic form and bytecode.

// RUN: tensor-opt %s | tensor-opt | FileCheck %s
// RUN: tensor-opt %s --mlir-print-op-generic | tensor-opt | FileCheck %s
// RUN: tensor-opt %s --emit-bytecode | tensor-opt | FileCheck %s

// CHECK-LABEL: func @levels
func.func @levels(%arg0: tensor<2xf64>, %arg1: f32, %arg2: tensor<2x?xi32>, %arg3: index) {
  // CHECK-NEXT: %0 = tad.make_dual %arg0, %arg0 level 0 : tensor<2xf64>
  %0 = tad.make_dual %arg0, %arg0 level 0 : tensor<2xf64>
  // CHECK-NEXT: %primal, %tangent = tad.unpack_dual %0 level 0 : tensor<2xf64>
  %primal, %tangent = tad.unpack_dual %0 level 0 : tensor<2xf64>
  // CHECK-NEXT: %1 = tad.watch %arg1 level 7 : f32
  %1 = tad.watch %arg1 level 7 : f32
  // CHECK-NEXT: tad.backward %1 wrt %1, %0 level 7 {note} : f32 -> f32, tensor<2xf64>
  %2:2 = tad.backward %1 wrt %1, %0 level 7 {note} : f32 -> f32, tensor<2xf64>
  // CHECK-NEXT: tad.backward %0, %1 seeds %arg0, %arg1 wrt %1 level 7 : tensor<2xf64>, f32 -> f32
  %3 = tad.backward %0, %1 seeds %arg0, %arg1 wrt %1 level 7 : tensor<2xf64>, f32 -> f32
  // CHECK-NEXT: tad.batch %arg2 axis 1 level 2 : tensor<2x?xi32> -> tensor<2xi32>
  %4 = tad.batch %arg2 axis 1 level 2 : tensor<2x?xi32> -> tensor<2xi32>
  // CHECK-NEXT: tad.unbatch %arg1 axis 0 size %arg3 level 2 : f32 -> tensor<?xf32>
  %5 = tad.unbatch %arg1 axis 0 size %arg3 level 2 : f32 -> tensor<?xf32>
  // CHECK-NEXT: tad.unbatch %arg0 axis 1 level 3 : tensor<2xf64> -> tensor<2x5xf64>
  %6 = tad.unbatch %arg0 axis 1 level 3 : tensor<2xf64> -> tensor<2x5xf64>
  // CHECK-NEXT: tad.detach %arg1 level 2 : f32
  %7 = tad.detach %arg1 level 2 : f32
  // CHECK-NEXT: tad.detach %arg1 : f32
  %8 = tad.detach %arg1 : f32
  return
}

func.func private @f(f64) -> f64
func.func private @f_jvp(f64, f64, f64) -> f64
func.func private @f_forward(f64) -> (f64, i1)
func.func private @f_backward(i1, f64) -> f64

// CHECK-LABEL: func @derivatives
// CHECK-SAME:  tensor<3xf64> {tad.donated}
func.func @derivatives(%arg0: f64, %arg1: tensor<3xf64> {tad.donated}, %arg2: index) {
  // CHECK-NEXT: tad.chain_mul %arg0, %arg0 : f64
  %0 = tad.chain_mul %arg0, %arg0 : f64
  // CHECK-NEXT: tad.chain_mul %arg1, %arg1 check : tensor<3xf64>
  %1 = tad.chain_mul %arg1, %arg1 check : tensor<3xf64>
  // CHECK-NEXT: tad.custom_call @f(%arg0) jvp @f_jvp forward @f_forward backward @f_backward : (f64) -> f64
  %2 = tad.custom_call @f(%arg0) jvp @f_jvp forward @f_forward backward @f_backward : (f64) -> f64
  // CHECK-NEXT: tad.checkpoint -> f64, index {
  // CHECK-NEXT:   tad.yield %arg0, %arg2 : f64, index
  // CHECK-NEXT: }
  %3:2 = tad.checkpoint -> f64, index {
    tad.yield %arg0, %arg2 : f64, index
  }
  // CHECK-NEXT: %4 = tad.tape(%arg2) : tensor<3x?xf64>
  %4 = tad.tape(%arg2) : tensor<3x?xf64>
  // CHECK-NEXT: tad.record %arg1 into %4[%arg2] axis 1 grow : tensor<3xf64> into tensor<3x?xf64>
  %5 = tad.record %arg1 into %4[%arg2] axis 1 grow : tensor<3xf64> into tensor<3x?xf64>
  // CHECK: } {tad.checkpoint}
  scf.for %i = %arg2 to %arg2 step %arg2 {
  } {tad.checkpoint}
  return
}

// CHECK-LABEL: func @rows
func.func @rows(%arg0: tensor<?x3xf32>, %arg1: tensor<2xindex>, %arg2: index) {
  // CHECK-NEXT: %0 = tad.embedding %arg0[%arg1] {padding_idx = -1 : i64, scale_grad_by_freq} : tensor<?x3xf32>, tensor<2xindex> -> tensor<2x3xf32>
  %0 = tad.embedding %arg0[%arg1] {padding_idx = -1, scale_grad_by_freq}
      : tensor<?x3xf32>, tensor<2xindex> -> tensor<2x3xf32>
  // CHECK-NEXT: tad.sparse_rows %0 at %arg1 sizes(%arg2) : tensor<2x3xf32>, tensor<2xindex> -> tensor<?x3xf32>
  %1 = tad.sparse_rows %0 at %arg1 sizes(%arg2) : tensor<2x3xf32>, tensor<2xindex> -> tensor<?x3xf32>
  // CHECK-NEXT: tad.unpack_rows %arg0 : tensor<?x3xf32> -> tensor<?xi64>, tensor<?x3xf32>
  %rows, %values = tad.unpack_rows %arg0 : tensor<?x3xf32> -> tensor<?xi64>, tensor<?x3xf32>
  // CHECK-NEXT: tad.gather %arg0[%arg1] coordinates [-1, 1] index_dims [0] : (tensor<?x3xf32>, tensor<2xindex>) -> tensor<2x3xf32>
  %2 = tad.gather %arg0[%arg1] coordinates [-1, 1] index_dims [0]
      : (tensor<?x3xf32>, tensor<2xindex>) -> tensor<2x3xf32>
  // CHECK-NEXT: tad.scatter_add %0 into %arg0[%arg1] coordinates [-1, 1] index_dims [0]
  %3 = tad.scatter_add %0 into %arg0[%arg1] coordinates [-1, 1] index_dims [0]
      : (tensor<2x3xf32>, tensor<?x3xf32>, tensor<2xindex>) -> tensor<?x3xf32>
  return
}
