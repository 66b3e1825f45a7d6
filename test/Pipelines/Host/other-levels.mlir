// `--tad-derive` also removes the levels that a front end wrote, and changes no other function.

// RUN: tensor-opt %s --tad-derive="function=slope" | FileCheck %s --implicit-check-not=tad.watch
// RUN: tensor-opt %s --tad-derive="function=square" | FileCheck %s --implicit-check-not=tad.watch
// RUN: tensor-opt %s --tad-derive="function=slope" | tensor-run - --function=slope_grad --input=3 | FileCheck %s --check-prefix=VALUE
// VALUE: 2.0

// A failure in the derivative leaves those levels too.
// RUN: not tensor-opt %s --tad-derive="function=opaque" --mlir-print-ir-after-failure 2>&1 | FileCheck %s --check-prefix=FAILED
// FAILED:     IR Dump After {{.*}}Derive{{.*}} Failed
// FAILED-NOT: _grad
// FAILED:     tad.watch
// FAILED-NOT: _grad

// CHECK-LABEL: func.func private @square(
// CHECK-NEXT:    arith.constant 7
func.func private @square(%x: f64) -> f64 {
  %unused = arith.constant 7 : i32
  %y = arith.mulf %x, %x : f64
  return %y : f64
}

// CHECK-LABEL: func.func private @slope(%arg0: f64 {host.name = "x"}) -> f64 attributes {host.kept}
// CHECK-NEXT:    arith.addf %arg0, %arg0
func.func private @slope(%x: f64 {host.name = "x"}) -> f64 attributes {host.kept} {
  %w = tad.watch %x level 1 : f64
  %y = call @square(%w) : (f64) -> f64
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

func.func private @outside(f64) -> f64

func.func @opaque(%x: f64) -> f64 {
  %y = call @outside(%x) : (f64) -> f64
  return %y : f64
}
