// RUN: tensor-opt %s --tad-cpu-clean-up | FileCheck %s

// CHECK-LABEL: func @duplicates_and_dead_ops
// CHECK-NEXT:  %[[E:.*]] = math.exp
// CHECK-NEXT:  return %[[E]], %[[E]]
func.func @duplicates_and_dead_ops(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %a = math.exp %x : tensor<8xf32>
  %b = math.exp %x : tensor<8xf32>
  // CSE alone would erase only the second of these.
  %c = math.sin %b : tensor<8xf32>
  %d = math.cos %c : tensor<8xf32>
  return %a, %b : tensor<8xf32>, tensor<8xf32>
}

// Effects stay, and nothing is folded.
// CHECK-LABEL: func @kept
// CHECK-NEXT:  cf.assert
// CHECK-NEXT:  cf.assert
// CHECK-NEXT:  tensor.splat
// CHECK-NEXT:  tensor.extract
func.func @kept(%ok: i1, %s: f32, %i: index) -> f32 {
  cf.assert %ok, "not ok"
  cf.assert %ok, "not ok"
  %splat = tensor.splat %s : tensor<8xf32>
  %element = tensor.extract %splat[%i] : tensor<8xf32>
  return %element : f32
}
