// A `linalg.generic` loses the elements of its init that it does not write.
//
// Workaround: copyPartlyWrittenInits
// Tested by: Lowering/ToLinalg/upstream-limits.mlir

// RUN: mlir-opt %s %bufferize | FileCheck %s --implicit-check-not=memref.copy

// CHECK:      %[[NEW:.*]] = memref.alloc()
// CHECK-NEXT: linalg.generic {{.*}} outs(%[[NEW]] :
func.func @odd_elements(%x: tensor<2xf64>, %old: tensor<4xf64> {bufferization.writable = false}) -> tensor<4xf64> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i + 1)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2xf64>) outs(%old : tensor<4xf64>) {
  ^bb0(%element: f64, %unread: f64):
    linalg.yield %element : f64
  } -> tensor<4xf64>
  return %y : tensor<4xf64>
}
