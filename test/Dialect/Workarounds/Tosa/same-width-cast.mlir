// A cast between floats of one width is lowered to invalid IR.
//
// Workaround: castThroughF32
// Tested by: Lowering/ToLinalg/Tosa/tosa-lowerings.mlir

// RUN: mlir-opt %s %lower_tosa --verify-diagnostics

func.func @between_halves(%x: tensor<1xf16>) -> tensor<1xbf16> {
  // expected-error @below {{'arith.truncf' op operand type 'f16' and result type 'bf16' are cast incompatible}}
  %y = tosa.cast %x : (tensor<1xf16>) -> tensor<1xbf16>
  return %y : tensor<1xbf16>
}
