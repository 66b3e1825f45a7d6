// Constants lose their signs together with the types that they give.
// RUN: tensor-run %s | FileCheck %s
// CHECK: [200 3]
// CHECK: [201 201]
// CHECK: [202 4]
// CHECK: 203
memref.global "private" constant @table : memref<2xui8> = dense<[203, 5]>

func.func @main() -> (tensor<2xui8>, tensor<2xui8>, tensor<2xui8>, ui8) {
  %dense = arith.constant dense<[200, 3]> : tensor<2xui8>
  %splat = arith.constant dense<201> : tensor<2xui8>
  %blob = arith.constant dense_resource<blob> : tensor<2xui8>
  %zero = arith.constant 0 : index
  %table = memref.get_global @table : memref<2xui8>
  %first = memref.load %table[%zero] : memref<2xui8>
  return %dense, %splat, %blob, %first : tensor<2xui8>, tensor<2xui8>, tensor<2xui8>, ui8
}

{-# dialect_resources: {builtin: {blob: "0x01000000CA04"}} #-}
