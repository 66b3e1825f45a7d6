// The lowering crashes on a zero point or a shift that is not constant.
//
// Workaround: broadcastParameters
// Tested by: Lowering/ToLinalg/Tosa/tosa-lowerings.mlir

// RUN: split-file %s %t
// RUN: mlir-opt %t/negate.mlir -o %t/parsed
// RUN: not --crash mlir-opt %t/negate.mlir %lower_tosa
// RUN: mlir-opt %t/mul.mlir -o %t/parsed
// RUN: not --crash mlir-opt %t/mul.mlir %lower_tosa

//--- negate.mlir
func.func @negate(%x: tensor<1x2xi8>, %p: tensor<1xi8>) -> tensor<1x2xi8> {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.negate %x, %p, %zero : (tensor<1x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2xi8>
  return %y : tensor<1x2xi8>
}

//--- mul.mlir
func.func @product(%x: tensor<i32>, %shift: tensor<1xi8>) -> tensor<i32> {
  %y = tosa.mul %x, %x, %shift : (tensor<i32>, tensor<i32>, tensor<1xi8>) -> tensor<i32>
  return %y : tensor<i32>
}
