// `expm1` and `log1p` become `exp` and `log`, and lose their accuracy near 0.
//
// Workaround: lowerMathToLibm

// RUN: mlir-opt %s --convert-math-to-llvm | FileCheck %s
// RUN: %expect %s

// CHECK: %[[EXP:.*]] = llvm.intr.exp(%arg0)
// CHECK: llvm.fsub %[[EXP]],
// CHECK: %[[SUM:.*]] = llvm.fadd %{{.*}}, %arg0
// CHECK: llvm.intr.log(%[[SUM]])
// EXPECT: (1e-20) == 1, 1
func.func @slopes_near_zero(%x: f64) -> (f64, f64) {
  %expm1 = math.expm1 %x : f64
  %log1p = math.log1p %x : f64
  %a = arith.divf %expm1, %x : f64
  %b = arith.divf %log1p, %x : f64
  return %a, %b : f64, f64
}
