// Constants lose their signs together with the types that they give.
// RUN: split-file %s %t
// RUN: tensor-run %t/global.mlir | grep -x 203
// RUN: %if mlir22 %{ tensor-run %t/constants.mlir | FileCheck %s %}
// RUN: %if mlir23 %{ not tensor-run %t/constants.mlir 2>&1 | FileCheck %s --check-prefix=REFUSED %}

//--- global.mlir
memref.global "private" constant @table : memref<2xui8> = dense<[203, 5]>

func.func @main() -> ui8 {
  %zero = arith.constant 0 : index
  %table = memref.get_global @table : memref<2xui8>
  %first = memref.load %table[%zero] : memref<2xui8>
  return %first : ui8
}

//--- constants.mlir
// CHECK: [200 3]
// CHECK: [201 201]
// CHECK: [202 4]
// REFUSED: 'arith.constant' op integer return type must be signless
func.func @main() -> (tensor<2xui8>, tensor<2xui8>, tensor<2xui8>) {
  %dense = arith.constant dense<[200, 3]> : tensor<2xui8>
  %splat = arith.constant dense<201> : tensor<2xui8>
  %blob = arith.constant dense_resource<blob> : tensor<2xui8>
  return %dense, %splat, %blob : tensor<2xui8>, tensor<2xui8>, tensor<2xui8>
}

{-# dialect_resources: {builtin: {blob: "0x01000000CA04"}} #-}
