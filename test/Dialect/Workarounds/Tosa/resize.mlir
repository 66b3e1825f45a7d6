// A resize of integers rounds a negative position towards 0. The first pixel of the result is then
// extrapolated: of [10, 50] it is 0, and not 40.
//
// Workaround: avoidNegativePositions
// Fixed in: 23
// Tested by: Lowering/ToLinalg/Tosa/tosa-lowerings.mlir

// REQUIRES: mlir22
// RUN: mlir-opt %s %lower_tosa | FileCheck %s

// CHECK:      %[[POSITION:.*]] = arith.addi %{{.*}}, %c-1_i32
// CHECK-NEXT: %[[PIXEL:.*]] = arith.divsi %[[POSITION]], %c4_i32
// CHECK-NEXT: %[[START:.*]] = arith.muli %[[PIXEL]], %c4_i32
// CHECK-NEXT: arith.subi %[[POSITION]], %[[START]]
func.func @half_pixel(%x: tensor<1x1x2x1xi8>) -> tensor<1x1x4x1xi32> {
  %scale = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.resize %x, %scale, %offset, %border {mode = BILINEAR}
      : (tensor<1x1x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x4x1xi32>
  return %y : tensor<1x1x4x1xi32>
}
