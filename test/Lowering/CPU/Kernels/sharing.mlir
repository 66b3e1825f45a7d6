// Each loop nest is brought to a normal form, and equal ones share a kernel.

// RUN: tensor-opt %s --split-input-file --tad-cpu-prepare \
// RUN:   --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=haswell" | FileCheck %s

// Contiguous loops are collapsed, so 6 x 8 and 4 x 12 are the same kernel. Another body is not.
// CHECK-LABEL: func.func @shapes
//       CHECK:   call @[[KERNEL:tad.kernel.map_48xf32.[0-9]+]](
//       CHECK:   call @[[KERNEL]](
//   CHECK-NOT:   call @[[KERNEL]](
//       CHECK:   return
//       CHECK: func.func private @[[KERNEL]](%{{.*}}: !llvm.ptr {llvm.noalias}, %{{.*}}: !llvm.ptr {llvm.noalias})
func.func @shapes(%x: tensor<6x8xf32>, %y: tensor<4x12xf32>) -> (tensor<6x8xf32>, tensor<4x12xf32>, tensor<4x12xf32>) {
  %a = linalg.negf ins(%x : tensor<6x8xf32>) outs(%x : tensor<6x8xf32>) -> tensor<6x8xf32>
  %b = linalg.negf ins(%y : tensor<4x12xf32>) outs(%y : tensor<4x12xf32>) -> tensor<4x12xf32>
  %c = linalg.abs ins(%y : tensor<4x12xf32>) outs(%y : tensor<4x12xf32>) -> tensor<4x12xf32>
  return %a, %b, %c : tensor<6x8xf32>, tensor<4x12xf32>, tensor<4x12xf32>
}

// -----

// The caller adds the offset of a slice to its pointer.
// CHECK-LABEL: func.func @slices
//       CHECK:   call @[[KERNEL:tad.kernel.map_16xf32.[0-9]+]](
//       CHECK:   %[[SECOND:.*]] = llvm.getelementptr
//  CHECK-NEXT:   call @[[KERNEL]](%[[SECOND]],
func.func @slices(%x: tensor<64xf32>) -> (tensor<16xf32>, tensor<16xf32>) {
  %first = tensor.extract_slice %x[3][16][1] : tensor<64xf32> to tensor<16xf32>
  %second = tensor.extract_slice %x[40][16][1] : tensor<64xf32> to tensor<16xf32>
  %a = linalg.negf ins(%first : tensor<16xf32>) outs(%first : tensor<16xf32>) -> tensor<16xf32>
  %b = linalg.negf ins(%second : tensor<16xf32>) outs(%second : tensor<16xf32>) -> tensor<16xf32>
  return %a, %b : tensor<16xf32>, tensor<16xf32>
}

// -----

// Loops are sorted by stride, whatever their order in the op.
#columns_first = affine_map<(j, i) -> (i, j)>
// CHECK-LABEL: func.func @order
//       CHECK:   call @tad.kernel.map_48xf32
func.func @order(%x: tensor<6x8xf32>) -> tensor<6x8xf32> {
  %y = linalg.generic {indexing_maps = [#columns_first, #columns_first], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<6x8xf32>) outs(%x : tensor<6x8xf32>) {
  ^bb0(%a: f32, %out: f32):
    %b = arith.negf %a : f32
    linalg.yield %b : f32
  } -> tensor<6x8xf32>
  return %y : tensor<6x8xf32>
}

// -----

// A copy of one element is no call.
// CHECK-LABEL: func.func @one_iteration
//   CHECK-NOT:   @tad.kernel
//       CHECK:   llvm.load {{.*}} -> f32
//   CHECK-NOT:   @tad.kernel
func.func @one_iteration(%x: tensor<1x1xf32>) -> tensor<1x1xf32> {
  return %x : tensor<1x1xf32>
}
