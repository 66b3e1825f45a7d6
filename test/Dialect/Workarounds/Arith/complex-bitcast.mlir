// `complex.bitcast` is not lowered.
//
// Workaround: expandComplexBitcast
// Tested by: Lowering/LLVM/complex.mlir

// RUN: mlir-opt %s --convert-complex-to-standard --convert-complex-to-llvm --verify-diagnostics

func.func @from_bits(%bits: i64) -> complex<f32> {
  // expected-error @below {{failed to legalize operation 'complex.bitcast'}}
  %z = complex.bitcast %bits : i64 to complex<f32>
  return %z : complex<f32>
}
