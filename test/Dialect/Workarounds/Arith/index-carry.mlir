// `arith.addui_extended` on `index` is lowered to invalid IR.
//
// Workaround: expandCarry
// Tested by: Lowering/LLVM/arithmetic.mlir

// RUN: not mlir-opt %s --convert-arith-to-llvm 2>&1 | FileCheck %s

// CHECK: error: 'llvm.extractvalue' op result #0 must be LLVM dialect-compatible type
func.func @carry(%a: index, %b: index) -> (index, i1) {
  %sum, %carry = arith.addui_extended %a, %b : index, i1
  return %sum, %carry : index, i1
}
