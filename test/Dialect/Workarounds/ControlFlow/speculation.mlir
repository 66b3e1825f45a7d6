// Remainders and reads of tensors are hoisted out of a loop that may not run. The first may trap
// on a divisor of 0, and the second may be out of bounds.
//
// Workaround: isHarmless
// Workaround: mayAccessOutOfBounds

// RUN: mlir-opt %s --loop-invariant-code-motion | FileCheck %s %check_release
// RUN: %expect %s

// MLIR 23 has fixed the remainder.
// CHECK:       tensor.extract
// MLIR22-NEXT: arith.remsi
// CHECK-NEXT:  scf.for
// EXPECT: (int32([7]), 2**40, int32(3), int32(0), 0) == 3
// EXPECT: (int32([7]), 0, int32(3), int32(4), 2) == 9
func.func @may_not_run(%x: tensor<?xi32>, %at: index, %a: i32, %b: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %a) -> i32 {
    %element = tensor.extract %x[%at] : tensor<?xi32>
    %rest = arith.remsi %element, %b : i32
    %next = arith.addi %sum, %rest : i32
    scf.yield %next : i32
  }
  return %r : i32
}
