// The derivative of the float result passes through no complex op, so only the
// option gives the complex result a cotangent.

// RUN: tensor-run %s --derive=mode=vjp --input=3 --input=1 | FileCheck %s --check-prefix=DEFAULT
// DEFAULT: 9.0
// DEFAULT-NEXT: 3{{.*}}+9{{.*}}j
// DEFAULT-NEXT: 6.0

// RUN: tensor-run %s --derive="mode=vjp complex=true" --input=3 --input=1 --input=1+2j | FileCheck %s
// CHECK: 9.0
// CHECK-NEXT: 3{{.*}}+9{{.*}}j
// CHECK-NEXT: 19.0

// RUN: tensor-opt %s --tad-derive="mode=split complex=true" | FileCheck %s --check-prefix=SPLIT
// SPLIT: @main_backward({{.*}}: f64, %{{.*}}: complex<f64>) -> f64

func.func @main(%x: f64) -> (f64, complex<f64>) {
  %square = arith.mulf %x, %x : f64
  %z = complex.create %x, %square : complex<f64>
  return %square, %z : f64, complex<f64>
}
