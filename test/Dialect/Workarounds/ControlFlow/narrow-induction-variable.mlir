// A narrow induction variable wraps past the bound of its loop. With a bound of 125, 120 is
// followed by -126.
//
// Workaround: widenInductionVariable
// Tested by: Lowering/ToLinalg/upstream-limits.mlir

// RUN: mlir-opt %s --convert-scf-to-cf | FileCheck %s

func.func private @visit(i8)

// CHECK:      ^[[HEADER:.*]](%[[I:.*]]: i8):
// CHECK-NEXT:   arith.cmpi slt, %[[I]], %arg0 : i8
// CHECK:        %[[NEXT:.*]] = arith.addi %[[I]], %c10_i8 : i8
// CHECK-NEXT:   cf.br ^[[HEADER]](%[[NEXT]] : i8)
func.func @by_tens(%end: i8) {
  %start = arith.constant 0 : i8
  %step = arith.constant 10 : i8
  scf.for %i = %start to %end step %step : i8 {
    func.call @visit(%i) : (i8) -> ()
  }
  return
}
