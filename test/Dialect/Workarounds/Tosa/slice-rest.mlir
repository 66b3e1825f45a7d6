// A slice of size -1 with a static result is lowered to invalid IR.
//
// Workaround: lowerSlice
// Tested by: Lowering/ToLinalg/Tosa/tosa-lowerings.mlir

// RUN: mlir-opt %s %lower_tosa --verify-diagnostics

func.func @rest(%x: tensor<3xf32>) -> tensor<2xf32> {
  %one = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %rest = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @below {{expected type to be 'tensor<?xf32>'}}
  %y = tosa.slice %x, %one, %rest : (tensor<3xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
