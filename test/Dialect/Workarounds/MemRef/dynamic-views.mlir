// A collapse gets the wrong stride, and an expansion into two dynamic sizes crashes.
//
// Workaround: expandViews
// Tested by: Lowering/LLVM/views.mlir

// RUN: split-file %s %t
// RUN: mlir-opt %t/collapse.mlir --expand-strided-metadata | FileCheck %s
// RUN: mlir-opt %t/expand.mlir -o %t/parsed
// RUN: %if mlir22 %{ not --crash %} mlir-opt %t/expand.mlir --expand-strided-metadata

//--- collapse.mlir
// With one column, the stride is 4.
// CHECK: memref.reinterpret_cast {{.*}} strides: [1]
func.func @flatten(%x: memref<?x?xf64, strided<[4, 1]>>) -> memref<?xf64, strided<[?]>> {
  %flat = memref.collapse_shape %x [[0, 1]] : memref<?x?xf64, strided<[4, 1]>> into memref<?xf64, strided<[?]>>
  return %flat : memref<?xf64, strided<[?]>>
}

//--- expand.mlir
// MLIR 23 has fixed this case.
func.func @split(%x: memref<?xf64>, %rows: index, %columns: index) -> memref<?x?xf64> {
  %y = memref.expand_shape %x [[0, 1]] output_shape [%rows, %columns] : memref<?xf64> into memref<?x?xf64>
  return %y : memref<?x?xf64>
}
