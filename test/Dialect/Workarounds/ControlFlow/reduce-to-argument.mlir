// The lowering of `scf.parallel` crashes on a reduction that returns its argument.
//
// Workaround: convertToForLoops
// Tested by: Lowering/LLVM/parallel.mlir

// RUN: mlir-opt %s -o %t
// RUN: not --crash mlir-opt %s --convert-scf-to-cf=allow-pattern-rollback=false

func.func @last(%n: index, %x: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.parallel (%i) = (%c0) to (%n) step (%c1) init(%x) -> f64 {
    scf.reduce(%x : f64) {
    ^bb0(%a: f64, %b: f64):
      scf.reduce.return %b : f64
    }
  }
  return %r : f64
}
