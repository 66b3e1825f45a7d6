// An access out of range is an error at that access, as it is in the loop.
// RUN: tensor-opt %s --tad-raise-loops | FileCheck %s --check-prefix=RAISED
// RUN: tensor-run %s --input=[1,2,3] --input=3 | FileCheck %s --check-prefix=FITS
// RUN: not tensor-run %s --input=[1,2,3] --input=4 2>&1 | FileCheck %s
// RUN: not tensor-run %s --input=[1,2,3] --input=9223372036854775807 2>&1 | FileCheck %s
// RUN: not tensor-run %s --input=[1,2,3] --input=4 --derive=mode=grad 2>&1 | FileCheck %s

// RAISED-NOT: scf.for
// FITS: 6.0
func.func @main(%x: tensor<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> f64 {
    // CHECK: errors.mlir:[[@LINE+1]]:{{.*}} is out of range in dimension 0
    %a = tensor.extract %x[%i] : tensor<?xf64>
    %next = arith.addf %sum, %a : f64
    scf.yield %next : f64
  }
  return %r : f64
}
