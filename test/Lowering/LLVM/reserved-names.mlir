// A user's functions do not capture the calls that lowering emits.
// RUN: tensor-run %s --input=[0,7] -O0 | FileCheck %s
// RUN: tensor-run %s --input=[0,7] | FileCheck %s
// CHECK:      [ 1. -1.]
// CHECK-NEXT: 1.0

// RUN: tensor-run %s --function=exp --input=[0,0] | FileCheck %s --check-prefix=ENTRY
// ENTRY: [1. 1.]

!vector = tensor<2xf64>

func.func @exp(%x: !vector) -> !vector {
  %y = math.exp %x : !vector
  return %y : !vector
}

func.func @fmod(%x: !vector, %y: !vector) -> !vector {
  %z = arith.remf %x, %y : !vector
  return %z : !vector
}

func.func private @malloc(%x: !vector) -> !vector {
  %y = arith.negf %x : !vector
  return %y : !vector
}

// A declaration is the library's function, and lowering may use it too.
func.func private @cos(f64) -> f64

func.func @main(%x: !vector) -> (!vector, f64) {
  %divisors = arith.constant dense<[2.0, 7.0]> : !vector
  %shifts = arith.constant dense<[0.0, 2.0]> : !vector
  %0 = call @fmod(%x, %divisors) : (!vector, !vector) -> !vector
  %1 = call @malloc(%0) : (!vector) -> !vector
  %2 = call @exp(%1) : (!vector) -> !vector
  %3 = arith.subf %2, %shifts : !vector
  %c0 = arith.constant 0 : index
  %first = tensor.extract %x[%c0] : !vector
  %a = call @cos(%first) : (f64) -> f64
  %b = math.cos %first : f64
  %product = arith.mulf %a, %b : f64
  return %3, %product : !vector, f64
}
