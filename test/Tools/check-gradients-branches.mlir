// The f64 copy rounds otherwise than the program, which must not change a verdict or hang.
// DEFINE: %{check} = tensor-run %s --check-gradients

// In f32, 25 steps of 0.04 pass 1, and in f64 they fall short. The difference is exact.
// RUN: %{check} --function=fixed_step --input=2 | FileCheck %s --check-prefix=TRIPS
// RUN: %{check} --function=integrate --derive=wrt=0 --input=2 --input=0.04 \
// RUN:   | FileCheck %s --check-prefix=TRIPS
// TRIPS: arg0 26 26 {{.*}} ok
// RUN: %{check} --function=integrate --input=2 --input=0.04 | not grep MISMATCH
func.func @integrate(%x: f32, %dt: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %end:2 = scf.while (%t = %zero, %sum = %x) : (f32, f32) -> (f32, f32) {
    %goesOn = arith.cmpf olt, %t, %one : f32
    scf.condition(%goesOn) %t, %sum : f32, f32
  } do {
  ^bb0(%t: f32, %sum: f32):
    %later = arith.addf %t, %dt : f32
    %more = arith.addf %sum, %x : f32
    scf.yield %later, %more : f32, f32
  }
  return %end#1 : f32
}
func.func @fixed_step(%x: f32) -> f32 {
  %dt = arith.constant 0.04 : f32
  %y = call @integrate(%x, %dt) : (f32, f32) -> f32
  return %y : f32
}

// 1 / 0.1 is 10 in f32, and just under it in f64.
// RUN: %{check} --function=truncated --derive=wrt=0 --input=2 --input=0.1 | grep "1 agree"
// RUN: %{check} --function=truncated --input=2 --input=0.1 | not grep MISMATCH
func.func @truncated(%x: f32, %dt: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %ratio = arith.divf %one, %dt : f32
  %count = arith.fptosi %ratio : f32 to i32
  %whole = arith.sitofp %count : i32 to f32
  %y = arith.mulf %x, %whole : f32
  return %y : f32
}

// That decides the trips of a loop. The copy makes 9, which is not the program's rounding.
// RUN: %{check} --function=euler --input=1 --input=0.1 | not grep -E "MISMATCH|rounding"
func.func @euler(%x: f32, %dt: f32) -> f32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %one = arith.constant 1.0 : f32
  %ratio = arith.divf %one, %dt : f32
  %count = arith.fptosi %ratio : f32 to i32
  %end = scf.for %i = %c0 to %count step %c1 iter_args(%y = %x) -> f32 : i32 {
    %rate = math.sin %y : f32
    %next = math.fma %rate, %dt, %y : f32
    scf.yield %next : f32
  }
  return %end : f32
}

// Only in f32 is x + 1e-9 equal to x. Both branches give 1 at 1.
// RUN: %{check} --function=absorbed --input=1 | FileCheck %s --check-prefix=ABSORBED
// ABSORBED: arg0 2 {{.*}} ok
func.func @absorbed(%x: f32) -> f32 {
  %tiny = arith.constant 1.0e-9 : f32
  %sum = arith.addf %x, %tiny : f32
  %isSame = arith.cmpf oeq, %sum, %x : f32
  %square = arith.mulf %x, %x : f32
  %y = arith.select %isSame, %square, %x : f32
  return %y : f32
}

// The time meets 0.5 only in f32, and only with this step.
// RUN: %{check} --function=until --derive=wrt=0 --input=2 --input=0.1 | grep "1 agree"
// RUN: %{check} --function=until --input=2 --input=0.1 | grep "1 agree, 1 unclear"
func.func @until(%x: f32, %dt: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %half = arith.constant 0.5 : f32
  %end:2 = scf.while (%t = %zero, %y = %x) : (f32, f32) -> (f32, f32) {
    %goesOn = arith.cmpf one, %t, %half : f32
    scf.condition(%goesOn) %t, %y : f32, f32
  } do {
  ^bb0(%t: f32, %y: f32):
    %later = arith.addf %t, %dt : f32
    %next = math.sin %y : f32
    scf.yield %later, %next : f32, f32
  }
  return %end#1 : f32
}

// Beside a whole number, this never ends.
// RUN: not %{check} --function=countdown --input=3 | grep "0 agree, 1 unclear"
func.func @countdown(%x: f64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %end = scf.while (%left = %x) : (f64) -> f64 {
    %goesOn = arith.cmpf one, %left, %zero : f64
    scf.condition(%goesOn) %left : f64
  } do {
  ^bb0(%left: f64):
    %less = arith.subf %left, %one : f64
    scf.yield %less : f64
  }
  return %end : f64
}

// The sum of x / k^2 stops changing after 4,000 terms in f32, and a hundred million in f64.
// RUN: %{check} --function=series --input=2 | grep "1 agree"
func.func @series(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %end:2 = scf.while (%sum = %x, %k = %one) : (f32, f32) -> (f32, f32) {
    %square = arith.mulf %k, %k : f32
    %term = arith.divf %x, %square : f32
    %more = arith.addf %sum, %term : f32
    %goesOn = arith.cmpf one, %more, %sum : f32
    scf.condition(%goesOn) %more, %k : f32, f32
  } do {
  ^bb0(%sum: f32, %k: f32):
    %next = arith.addf %k, %one : f32
    scf.yield %sum, %next : f32, f32
  }
  return %end#0 : f32
}

// A wrong gradient still shows through such a loop.
// RUN: not %{check} --function=wrong --input=2 | grep "1 differ"
func.func @wrong(%x: f32) -> f32 {
  %y = call @fixed_step(%x) : (f32) -> f32
  %constant = tad.detach %x : f32
  %sum = arith.addf %y, %constant : f32
  return %sum : f32
}
