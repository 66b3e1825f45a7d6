// `math.ipowi` on `index` is not lowered.
//
// Workaround: expandIntegerPower
// Tested by: Lowering/LLVM/arithmetic.mlir

// RUN: mlir-opt %s --convert-math-to-funcs --convert-to-llvm | FileCheck %s

// CHECK: math.ipowi
func.func @power(%a: index, %b: index) -> index {
  %power = math.ipowi %a, %b : index
  return %power : index
}
