// Constants that are kept as resources, of every size and element type.
// RUN: split-file %s %t
// RUN: %expect %t/whole.mlir
// RUN: not tensor-run %t/elided.mlir 2>&1 | FileCheck %s --check-prefix=ELIDED
// RUN: not tensor-run %t/short.mlir 2>&1 | FileCheck %s --check-prefix=SHORT

//--- whole.mlir
// EXPECT: value_and_grad (3.0) == 7.5, 2.5
func.func @rank_zero(%x: tensor<f64>) -> tensor<f64> {
  %w = arith.constant dense_resource<one> : tensor<f64>
  %y = arith.mulf %x, %w : tensor<f64>
  return %y : tensor<f64>
}

// EXPECT: () == [[2.5]], [False, True], [255, 1], [3, 4]
func.func @kinds() -> (tensor<1x1xf64>, tensor<2xi1>, tensor<2xui8>, tensor<2xindex>) {
  %single = arith.constant dense_resource<one> : tensor<1x1xf64>
  %flags = arith.constant dense_resource<flags> : tensor<2xi1>
  %bytes = "tosa.const"() {values = dense_resource<bytes> : tensor<2xui8>} : () -> tensor<2xui8>
  %positions = arith.constant dense_resource<positions> : tensor<2xindex>
  return %single, %flags, %bytes, %positions : tensor<1x1xf64>, tensor<2xi1>, tensor<2xui8>, tensor<2xindex>
}

memref.global "private" constant @weight : memref<f64> = dense_resource<one>

// EXPECT: () == 2.5
func.func @global() -> f64 {
  %cell = memref.get_global @weight : memref<f64>
  %w = memref.load %cell[] : memref<f64>
  return %w : f64
}

{-# dialect_resources: { builtin: {
  one: "0x080000000000000000000440",
  flags: "0x010000000001",
  bytes: "0x01000000FF01",
  positions: "0x0800000003000000000000000400000000000000"
} } #-}

//--- elided.mlir
// ELIDED: error: the resource '__elided__' has 0 bytes, and a 'tensor<4xf32>' needs 16; was it elided
func.func @main() -> tensor<4xf32> {
  %w = arith.constant dense_resource<__elided__> : tensor<4xf32>
  return %w : tensor<4xf32>
}

//--- short.mlir
// SHORT: error: the resource 'w' has 4 bytes, and a 'tensor<4xf32>' needs 16
func.func @main() -> tensor<4xf32> {
  %w = arith.constant dense_resource<w> : tensor<4xf32>
  return %w : tensor<4xf32>
}

{-# dialect_resources: { builtin: { w: "0x040000000000803F" } } #-}
