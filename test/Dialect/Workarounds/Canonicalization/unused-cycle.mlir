// An op with side effects is erased with the unused result that it feeds. The pass runs
// `RemoveUnusedCycleInGenericOp`.
//
// Workaround: hasNoEffects
// Tested by: Dialect/Transforms/Chosen/unsound-tensors.mlir

// RUN: mlir-opt %s --linalg-fuse-elementwise-ops | FileCheck %s

func.func private @remember(f64, f64) -> f64

// CHECK:      func @effect_in_unused_cycle
// CHECK-NEXT: return
func.func @effect_in_unused_cycle(%x: tensor<2xf64>, %out: tensor<f64>) {
  %unused = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<2xf64>) outs(%out : tensor<f64>) {
  ^bb0(%element: f64, %running: f64):
    %next = func.call @remember(%element, %running) : (f64, f64) -> f64
    linalg.yield %next : f64
  } -> tensor<f64>
  return
}
