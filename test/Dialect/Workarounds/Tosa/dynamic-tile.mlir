// A tile with two dynamic sizes is lowered to invalid IR.
//
// Workaround: lowerTile
// Tested by: Lowering/ToLinalg/Tosa/tosa-lowerings.mlir

// RUN: mlir-opt %s %lower_tosa --verify-diagnostics

func.func @tile(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %times = tosa.const_shape {values = dense<[3, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @below {{expected at most one target dimension to be -1}}
  %y = tosa.tile %x, %times : (tensor<?x?xf32>, !tosa.shape<2>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
