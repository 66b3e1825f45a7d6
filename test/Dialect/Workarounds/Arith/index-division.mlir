// `index.ceildivs` and `index.floordivs` overflow near the lowest index.
//
// Workaround: divideAsArith
// Tested by: Lowering/LLVM/arithmetic.mlir

// RUN: mlir-opt %s --convert-to-llvm -o %t
// RUN: mlir-runner %t --entry-point-result=i64 | FileCheck %s

func.func @up(%a: index, %b: index) -> i64 {
  %q = index.ceildivs %a, %b
  %r = arith.index_cast %q : index to i64
  return %r : i64
}

// Half of the lowest index comes out positive.
// CHECK: {{^}}4611686018427387904
func.func @main() -> i64 {
  %lowest = arith.constant -9223372036854775808 : index
  %c2 = arith.constant 2 : index
  %q = call @up(%lowest, %c2) : (index, index) -> i64
  return %q : i64
}
