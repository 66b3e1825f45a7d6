// A subview with dynamic strides is taken to drop the wrong dimension of size 1. The size that is
// asked for is then a static one, and the fold crashes.
//
// Workaround: expandAmbiguousSubviews
// Fixed in: 23

// RUN: split-file %s %t
// RUN: %if mlir22 %{ mlir-opt %t/stock.mlir -o %t/parsed %}
// RUN: %if mlir22 %{ not --crash mlir-opt %t/stock.mlir --canonicalize %}
// RUN: %expect %t/ours.mlir

//--- stock.mlir
!any = memref<?x?x?xf64, strided<[?, ?, ?], offset: ?>>
!row = memref<1x?xf64, strided<[?, ?], offset: ?>>

func.func @size(%x: !any, %n: index) -> index {
  %c1 = arith.constant 1 : index
  %v = memref.subview %x[0, 0, 0] [1, %n, 1] [1, 1, 1] : !any to !row
  %d = memref.dim %v, %c1 : !row
  return %d : index
}

//--- ours.mlir
// EXPECT: (arange(12.0).reshape(1, 3, 2, 2), 3) == [[[0, -1], [-4, -5], [-8, -9]]]
func.func @negated_rows(%x: tensor<?x?x?x?xf64>, %n: index) -> tensor<1x?x2xf64> {
  %rows = tensor.extract_slice %x[0, 0, 0, 0] [1, %n, 1, 2] [1, 1, 1, 1] : tensor<?x?x?x?xf64> to tensor<1x?x2xf64>
  %negated = arith.negf %rows : tensor<1x?x2xf64>
  return %negated : tensor<1x?x2xf64>
}
