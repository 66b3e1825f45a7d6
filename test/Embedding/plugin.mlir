// The plugin gives the stock mlir-opt the dialect, the rules and the passes.
// UNSUPPORTED: sanitizers
// RUN: mlir-opt %s --load-dialect-plugin=%plugin \
// RUN:   --pass-pipeline='builtin.module(tad-derive{function=sine name=slope})' | FileCheck %s
// RUN: sed '/^func.func @main/,$d' %s | mlir-opt --load-pass-plugin=%plugin \
// RUN:   --pass-pipeline='builtin.module(tad-derive{function=sine name=slope})' | FileCheck %s
// RUN: mlir-opt %s --load-dialect-plugin=%plugin --load-pass-plugin=%plugin \
// RUN:   --pass-pipeline='builtin.module(tad-to-llvm{opt-level=0})' \
// RUN:   | mlir-runner -e main | grep -x 6.000000e+00

// CHECK-LABEL: func @slope(
// CHECK-NEXT: math.cos
// CHECK-NEXT: return
func.func @sine(%x: f32) -> f32 {
  %y = math.sin %x : f32
  return %y : f32
}

func.func @main() -> f32 {
  %three = arith.constant 3.0 : f32
  %x = tad.watch %three level 1 : f32
  %y = arith.mulf %x, %x : f32
  %slope = tad.backward %y wrt %x level 1 : f32 -> f32
  return %slope : f32
}
