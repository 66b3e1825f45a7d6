// An unsigned constant is lowered to invalid IR. MLIR 22's verifier accepts that IR.
//
// Workaround: makeConstantSignless

// RUN: %if mlir23 %{ mlir-opt %s %lower_tosa --verify-diagnostics %}
// RUN: %expect %s

// EXPECT: () == [200, 3], [201, 201], [202, 4]
func.func @constants() -> (tensor<2xui8>, tensor<2xui8>, tensor<2xui8>) {
  // expected-error @below {{integer return type must be signless}}
  %dense = "tosa.const"() {values = dense<[200, 3]> : tensor<2xui8>} : () -> tensor<2xui8>
  %splat = "tosa.const"() {values = dense<201> : tensor<2xui8>} : () -> tensor<2xui8>
  %blob = "tosa.const"() {values = dense_resource<blob> : tensor<2xui8>} : () -> tensor<2xui8>
  return %dense, %splat, %blob : tensor<2xui8>, tensor<2xui8>, tensor<2xui8>
}

{-# dialect_resources: {builtin: {blob: "0x01000000CA04"}} #-}
