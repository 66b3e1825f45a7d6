// A nested module that the entry does not use.

// RUN: tensor-run %s --input=3 | FileCheck %s --match-full-lines
// CHECK: 9.0

// RUN: tensor-opt %s --tad-to-loops="mcpu=x86-64-v3 mtriple=x86_64-linux-gnu" | FileCheck %s --check-prefix=LOOPS
// LOOPS:      func.func @main
// LOOPS:      module {
// LOOPS-NEXT:   func.func @other
// LOOPS:        {{^    }}llvm.func @Sleef_

// RUN: not tensor-opt %s --tad-to-llvm 2>&1 | FileCheck %s --check-prefix=ERROR
// ERROR: cannot compile 'builtin.module' inside another

func.func @main(%x: f64) -> f64 {
  %y = arith.mulf %x, %x : f64
  return %y : f64
}

module {
  func.func @other(%x: f64) -> f64 {
    %y = math.sin %x : f64
    return %y : f64
  }
}
