// OpenMP reductions start from a wrong value, leak stack, or are invalid.
//
// Workaround: canLowerToOpenMP
// Tested by: Lowering/LLVM/parallel.mlir

// RUN: not mlir-opt %s --convert-scf-to-openmp --split-input-file 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=%if mlir22 %{INVALID%} %else %{REFUSED%} < %t

// The maximum of numbers that are all -inf comes out finite.
// CHECK:      omp.declare_reduction
// CHECK-NEXT: ^bb0
// CHECK-NEXT:   llvm.mlir.constant(-1.7976931348623157E+308 : f64)
func.func @largest(%n: index, %x: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.parallel (%i) = (%c0) to (%n) step (%c1) init(%x) -> f64 {
    scf.reduce(%x : f64) {
    ^bb0(%a: f64, %b: f64):
      %isLarger = arith.cmpf ogt, %a, %b : f64
      %larger = arith.select %isLarger, %a, %b : f64
      scf.reduce.return %larger : f64
    }
  }
  return %r : f64
}

// Each trip takes more of the stack.
// CHECK:      scf.for
// CHECK-NEXT:   llvm.mlir.constant
// CHECK-NEXT:   llvm.alloca
func.func @repeated(%n: index, %x: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %k = %c0 to %n step %c1 iter_args(%before = %x) -> f64 {
    %after = scf.parallel (%i) = (%c0) to (%n) step (%c1) init(%before) -> f64 {
      scf.reduce(%x : f64) {
      ^bb0(%a: f64, %b: f64):
        %sum = arith.addf %a, %b : f64
        scf.reduce.return %sum : f64
      }
    }
    scf.yield %after : f64
  }
  return %total : f64
}

// -----

// MLIR 22 makes invalid IR of this sum, and 23 refuses it.
// INVALID-DAG: error: 'llvm.store' op operand #0 must be LLVM type with size
// INVALID-DAG: error: 'llvm.mlir.constant' op result #0 must be LLVM dialect-compatible type
// REFUSED: error: unconverted operation found
func.func @index_sum(%n: index, %x: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.parallel (%i) = (%c0) to (%n) step (%c1) init(%x) -> index {
    scf.reduce(%x : index) {
    ^bb0(%a: index, %b: index):
      %sum = arith.addi %a, %b : index
      scf.reduce.return %sum : index
    }
  }
  return %r : index
}
