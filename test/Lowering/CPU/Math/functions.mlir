// Which implementation each function gets.

// RUN: tensor-opt %s --tad-cpu-math="triple=x86_64-linux-gnu cpu=haswell" | FileCheck %s
// RUN: tensor-opt %s --tad-cpu-math="triple=x86_64-linux-gnu cpu=x86-64" | FileCheck %s --check-prefix=NO-FMA
// RUN: tensor-opt %s --tad-cpu-math=triple=riscv64-linux-gnu | FileCheck %s --check-prefix=OTHER

// CHECK-LABEL: func.func @exponential
//   CHECK-NOT:   {{math.exp|call}}
//       CHECK:   math.fma {{.*}} : vector<8xf32>
//   CHECK-NOT:   {{math.exp|call}}
// NO-FMA-LABEL: func.func @exponential
// NO-FMA-COUNT-2: llvm.call @Sleef_cinz_expf4_u10sse2
// OTHER-LABEL: func.func @exponential
//  OTHER-NEXT:   math.exp
func.func @exponential(%x: vector<8xf32>) -> vector<8xf32> {
  %y = math.exp %x : vector<8xf32>
  return %y : vector<8xf32>
}

// CHECK-LABEL: func.func @hyperbolic_tangent
//   CHECK-NOT:   {{math.tanh|call}}
//       CHECK:   math.fma {{.*}} : f64
//       CHECK:   math.copysign
func.func @hyperbolic_tangent(%x: f64) -> f64 {
  %y = math.tanh %x : f64
  return %y : f64
}

// CHECK-LABEL: func.func @logarithm_of_one_plus
//   CHECK-NOT:   {{math.log1p|call}}
//       CHECK:   math.fma {{.*}} : vector<8xf32>
func.func @logarithm_of_one_plus(%x: vector<8xf32>) -> vector<8xf32> {
  %y = math.log1p %x : vector<8xf32>
  return %y : vector<8xf32>
}

// SLEEF takes over in the lanes whose argument is too large for the polynomial.
// CHECK-LABEL: func.func @sine
//       CHECK:   %[[LARGE:.*]] = arith.cmpf ogt
//       CHECK:   math.fma
//       CHECK:   vector.reduction <or>, %[[LARGE]]
//       CHECK:   %[[ANY:.*]] = llvm.intr.expect
//       CHECK:   scf.if %[[ANY]]
//       CHECK:     %[[SLOW:.*]] = llvm.call @Sleef_finz_sinf8_u10avx2
//       CHECK:     arith.select %[[LARGE]], %[[SLOW]],
func.func @sine(%x: vector<8xf32>) -> vector<8xf32> {
  %y = math.sin %x : vector<8xf32>
  return %y : vector<8xf32>
}

// Every width calls the variant that gives the same bits.
// CHECK-LABEL: func.func @widths
//       CHECK:   llvm.call @Sleef_finz_logf1_u10purecfma
//       CHECK:   llvm.call @Sleef_finz_logf4_u10avx2128
// CHECK-COUNT-2: llvm.call @Sleef_finz_logf8_u10avx2
func.func @widths(%one: f32, %two: vector<2xf32>, %many: vector<16xf32>) -> (f32, vector<2xf32>, vector<16xf32>) {
  %a = math.log %one : f32
  %b = math.log %two : vector<2xf32>
  %c = math.log %many : vector<16xf32>
  return %a, %b, %c : f32, vector<2xf32>, vector<16xf32>
}

// CHECK-LABEL: func.func @half
//       CHECK:   arith.extf
//       CHECK:   llvm.call @Sleef_finz_logf8
//       CHECK:   arith.truncf
func.func @half(%x: vector<8xf16>) -> vector<8xf16> {
  %y = math.log %x : vector<8xf16>
  return %y : vector<8xf16>
}

// Where SLEEF overflows early, the op is left for libm.
// CHECK-LABEL: func.func @overflow
//       CHECK:   llvm.call @Sleef_finz_coshf1
//       CHECK:   scf.if
//  CHECK-NEXT:     math.cosh
//       CHECK:   llvm.call @Sleef_finz_powd1
//       CHECK:   scf.if
//  CHECK-NEXT:     math.powf
func.func @overflow(%x: f32, %base: f64, %exponent: f64) -> (f32, f64) {
  %a = math.cosh %x : f32
  %b = math.powf %base, %exponent : f64
  return %a, %b : f32, f64
}

// CHECK-LABEL: func.func @cube
//       CHECK:   %[[SQUARE:.*]] = arith.mulf %arg0, %arg0
//  CHECK-NEXT:   %[[CUBE:.*]] = arith.mulf %[[SQUARE]], %arg0
//  CHECK-NEXT:   return %[[CUBE]]
func.func @cube(%x: f32) -> f32 {
  %three = arith.constant 3.0 : f32
  %y = math.powf %x, %three : f32
  return %y : f32
}
